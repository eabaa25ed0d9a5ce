// The public functions of gstcameovulkan.h.
#include <gst/cameo/gstcameovulkan.h>

#include <algorithm>

#include "kernels/gpu/shared_buffer.h"
#include "lib/frame_view.h"
#include "lib/metas.h"

using namespace cameo;

struct GstCameoVulkanView {
  Ref<GstBuffer> frame;
  std::vector<std::shared_ptr<vulkan::SharedBuffer>> buffers;  // Each one once.
  std::vector<GstCameoVulkanPlane> planes;

  void add(const Plane& plane, size_t bytes, Size size) {
    if (!plane.buffer->gpu()) {
      throw Error(Fault::frame,
                  "It is in system memory. Map it, or put cameoimport backend=vulkan first in "
                  "the chain and nothing but Cameo's elements after it.");
    }
    const auto buffer = std::static_pointer_cast<vulkan::SharedBuffer>(plane.buffer);
    if (std::find(buffers.begin(), buffers.end(), buffer) == buffers.end()) {
      std::string failure;
      if (!buffer->try_publish([&](const char* message) { failure = message; })) {
        throw Error(Fault::device, failure);
      }
      buffers.push_back(buffer);
    }
    planes.push_back({buffer->get(), plane.offset, bytes, static_cast<guint32>(plane.stride),
                      static_cast<guint32>(size.width), static_cast<guint32>(size.height)});
  }

  vulkan::Connection& connection() const { return buffers.front()->connection(); }
};

namespace {

template <class Body>
auto reporting(GError** error, const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception& failure) {
    into(error)(failure.what());
    return {};
  }
}

}  // namespace

GstCameoVulkanView* gst_cameo_vulkan_view_new_for_frame(GstBuffer* buffer, const GstVideoInfo* info,
                                                        GError** error) {
  g_return_val_if_fail(GST_IS_BUFFER(buffer) && info != nullptr && info->finfo != nullptr, nullptr);
  return reporting(error, [&] {
    const FrameInfo described{
        find_format(GST_VIDEO_INFO_NAME(info)), {info->width, info->height}, {}};
    if (described.format == nullptr || !described.size.within_limits()) {
      throw Error(
          Fault::frame,
          "Cameo has no frames of this format or size. Take the info from the buffer's caps.");
    }
    const auto frame = view_in_place(buffer, {described, *info}, Access::read);
    if (!frame) {
      throw Error(Fault::frame,
                  "Its crop or its alignment is one that a shader cannot read. Map it.");
    }
    auto view = std::make_unique<GstCameoVulkanView>();
    view->frame = own(gst_buffer_ref(buffer));
    for (int i = 0; i < frame->format->plane_count(); ++i)
      view->add(frame->planes[i], frame->plane_bytes(i), frame->size);
    return view.release();
  });
}

GstCameoVulkanView* gst_cameo_vulkan_view_new_for_mask(const GstCameoMaskMeta* meta,
                                                       GError** error) {
  g_return_val_if_fail(meta != nullptr, nullptr);
  return reporting(error, [&] {
    const Grid& grid = meta->record.mask.grid;
    auto view = std::make_unique<GstCameoVulkanView>();
    view->add({grid.buffer, 0, grid.size.width * int{sizeof(float)}}, mask_bytes(grid.size),
              grid.size);
    return view.release();
  });
}

GstCameoVulkanView* gst_cameo_vulkan_view_new_for_tensor(const GstCameoTensorMeta* meta,
                                                         GError** error) {
  g_return_val_if_fail(meta != nullptr, nullptr);
  return reporting(error, [&] {
    const BufferPtr& values = meta->record.values;
    const auto bytes = static_cast<int>(values->size());
    auto view = std::make_unique<GstCameoVulkanView>();
    view->add({values, 0, bytes}, bytes, {bytes / int{sizeof(float)}, 1});
    return view.release();
  });
}

void gst_cameo_vulkan_view_free(GstCameoVulkanView* view) { delete view; }

void gst_cameo_vulkan_view_get_device(const GstCameoVulkanView* view,
                                      GstCameoVulkanDevice* device) {
  g_return_if_fail(view != nullptr && device != nullptr);
  const vulkan::Connection& handles = view->connection();
  *device = {handles.instance, handles.physical, handles.device, handles.queue, handles.family};
}

gboolean gst_cameo_vulkan_view_get_plane(const GstCameoVulkanView* view, guint index,
                                         GstCameoVulkanPlane* plane) {
  g_return_val_if_fail(view != nullptr && plane != nullptr, FALSE);
  if (index >= view->planes.size()) return FALSE;
  *plane = view->planes[index];
  return TRUE;
}

void gst_cameo_vulkan_view_record_acquire(const GstCameoVulkanView* view, VkCommandBuffer commands,
                                          VkPipelineStageFlags stages, VkAccessFlags access) {
  g_return_if_fail(view != nullptr);
  for (const auto& buffer : view->buffers) buffer->record_acquire(commands, stages, access);
}

void gst_cameo_vulkan_view_record_release(const GstCameoVulkanView* view,
                                          VkCommandBuffer commands) {
  g_return_if_fail(view != nullptr);
  for (const auto& buffer : view->buffers) buffer->record_release(commands);
}

gboolean gst_cameo_vulkan_view_wait(const GstCameoVulkanView* view, GError** error) {
  g_return_val_if_fail(view != nullptr, FALSE);
  return std::ranges::all_of(view->buffers,
                             [&](const auto& buffer) { return buffer->try_wait(into(error)); });
}

void gst_cameo_vulkan_view_lock_queue(const GstCameoVulkanView* view) {
  g_return_if_fail(view != nullptr);
  view->connection().lock();
}

void gst_cameo_vulkan_view_unlock_queue(const GstCameoVulkanView* view) {
  g_return_if_fail(view != nullptr);
  view->connection().unlock();
}
