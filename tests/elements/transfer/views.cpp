#include "tests/elements/transfer/views.h"

#include <dlfcn.h>

#include <stdexcept>

#include "tests/elements/support/picture.h"

namespace cameo::test {
namespace {

void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("VkResult " + std::to_string(result));
}

[[noreturn]] void raise(GError* error) {
  const Owned<GError> owned(error);
  throw std::runtime_error(owned ? owned->message : "");
}

// A buffer that the host can read, and the means to copy into it once.
struct Download {
  Download(const GstCameoVulkanDevice& on, VkDeviceSize size) : device(on.device) {
    const VkBufferCreateInfo buffer_info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                         .size = size,
                                         .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    check(vkCreateBuffer(device, &buffer_info, nullptr, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkPhysicalDeviceMemoryProperties offer;
    vkGetPhysicalDeviceMemoryProperties(on.physical_device, &offer);
    uint32_t type = 0;  // Vulkan promises that there is one.
    while ((needs.memoryTypeBits >> type & 1U) == 0 ||
           (offer.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
      ++type;
    }
    const VkMemoryAllocateInfo memory_info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr,
                                           needs.size, type};
    check(vkAllocateMemory(device, &memory_info, nullptr, &memory));
    check(vkBindBufferMemory(device, buffer, memory, 0));
    // The loader's own, because a profile's rules for uncached memory are for the plugin.
    static const auto kMap =
        reinterpret_cast<PFN_vkMapMemory>(dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkMapMemory"));
    check(kMap(device, memory, 0, VK_WHOLE_SIZE, 0, &data));

    const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                            .queueFamilyIndex = on.queue_family};
    check(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
    const VkCommandBufferAllocateInfo commands_info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                    nullptr, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                                    1};
    check(vkAllocateCommandBuffers(device, &commands_info, &commands));
    const VkFenceCreateInfo fence_info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    check(vkCreateFence(device, &fence_info, nullptr, &fence));
  }
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download() {
    vkDestroyFence(device, fence, nullptr);
    vkDestroyCommandPool(device, pool, nullptr);
    vkDestroyBuffer(device, buffer, nullptr);
    vkFreeMemory(device, memory, nullptr);
  }

  VkDevice device;
  VkBuffer buffer{};
  VkDeviceMemory memory{};
  void* data{};
  VkCommandPool pool{};
  VkCommandBuffer commands{};
  VkFence fence{};
};

}  // namespace

View frame_view(const Frame& frame) {
  const GstVideoInfo info = info_of(frame);
  GError* error = nullptr;
  GstCameoVulkanView* view = gst_cameo_vulkan_view_new_for_frame(frame.buffer.get(), &info, &error);
  if (view == nullptr) raise(error);
  return {view, gst_cameo_vulkan_view_free};
}

View mask_view(const Frame& frame) {
  GError* error = nullptr;
  GstCameoVulkanView* view = gst_cameo_vulkan_view_new_for_mask(
      gst_buffer_get_cameo_mask_meta(frame.buffer.get(), 0), &error);
  if (view == nullptr) raise(error);
  return {view, gst_cameo_vulkan_view_free};
}

void wait_for(const View& view) {
  GError* error = nullptr;
  if (!gst_cameo_vulkan_view_wait(view.get(), &error)) raise(error);
}

GstCameoVulkanDevice device_of(const View& view) {
  GstCameoVulkanDevice device{};
  gst_cameo_vulkan_view_get_device(view.get(), &device);
  return device;
}

std::vector<GstCameoVulkanPlane> planes_of(const View& view) {
  std::vector<GstCameoVulkanPlane> planes;
  GstCameoVulkanPlane plane{};
  while (gst_cameo_vulkan_view_get_plane(view.get(), planes.size(), &plane))
    planes.push_back(plane);
  return planes;
}

std::vector<std::vector<uint8_t>> copy_planes(const View& view) {
  const std::vector<GstCameoVulkanPlane> planes = planes_of(view);
  VkDeviceSize size = 0;
  for (const GstCameoVulkanPlane& plane : planes) size += plane.size;
  const GstCameoVulkanDevice device = device_of(view);
  const Download download(device, size);

  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(download.commands, &begin));
  gst_cameo_vulkan_view_record_acquire(view.get(), download.commands,
                                       VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT);
  VkDeviceSize offset = 0;
  for (const GstCameoVulkanPlane& plane : planes) {
    const VkBufferCopy region{plane.offset, offset, plane.size};
    vkCmdCopyBuffer(download.commands, plane.buffer, download.buffer, 1, &region);
    offset += plane.size;
  }
  gst_cameo_vulkan_view_record_release(view.get(), download.commands);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(download.commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0, nullptr);
  check(vkEndCommandBuffer(download.commands));

  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &download.commands};
  gst_cameo_vulkan_view_lock_queue(view.get());
  const VkResult submitted = vkQueueSubmit(device.queue, 1, &submit, download.fence);
  gst_cameo_vulkan_view_unlock_queue(view.get());
  check(submitted);
  check(vkWaitForFences(device.device, 1, &download.fence, VK_TRUE, UINT64_MAX));

  std::vector<std::vector<uint8_t>> copies;
  const auto* next = static_cast<const uint8_t*>(download.data);
  for (const GstCameoVulkanPlane& plane : planes) {
    copies.emplace_back(next, next + plane.size);
    next += plane.size;
  }
  return copies;
}

Frame read_on_gpu(const Frame& frame) {
  const View view = frame_view(frame);
  const std::vector<GstCameoVulkanPlane> planes = planes_of(view);
  const std::vector<std::vector<uint8_t>> copies = copy_planes(view);
  GstVideoInfo info = info_of(frame);
  std::vector<uint8_t> bytes;
  for (size_t i = 0; i < planes.size(); ++i) {
    info.offset[i] = bytes.size();
    info.stride[i] = static_cast<gint>(planes[i].stride);
    bytes.insert(bytes.end(), copies[i].begin(), copies[i].end());
  }
  Frame copy{Owned<GstCaps>(gst_caps_ref(frame.caps.get())),
             Owned<GstBuffer>(gst_buffer_new_memdup(bytes.data(), bytes.size()))};
  gst_buffer_add_video_meta_full(copy.buffer.get(), GST_VIDEO_FRAME_FLAG_NONE,
                                 GST_VIDEO_INFO_FORMAT(&info), info.width, info.height,
                                 planes.size(), info.offset, info.stride);
  return copy;
}

std::vector<uint8_t> rows_of(const Frame& frame) {
  GstVideoInfo info = info_of(frame);
  GstVideoFrame mapped;
  if (!gst_video_frame_map(&mapped, &info, frame.buffer.get(), GST_MAP_READ)) {
    throw std::runtime_error("The frame cannot be mapped");
  }
  std::vector<uint8_t> bytes;
  // In these formats, plane N holds component N.
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(&mapped); ++plane) {
    const int length =
        GST_VIDEO_FRAME_COMP_WIDTH(&mapped, plane) * GST_VIDEO_FRAME_COMP_PSTRIDE(&mapped, plane);
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT(&mapped, plane); ++y) {
      const uint8_t* row =
          static_cast<uint8_t*>(mapped.data[plane]) + y * mapped.info.stride[plane];
      bytes.insert(bytes.end(), row, row + length);
    }
  }
  gst_video_frame_unmap(&mapped);
  return bytes;
}

}  // namespace cameo::test
