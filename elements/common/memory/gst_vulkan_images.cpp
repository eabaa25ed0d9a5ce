#include "elements/common/memory/gst_vulkan_images.h"

#include "elements/common/memory/gst_vulkan.h"
#include "elements/common/memory/gst_vulkan_device.h"
#include "kernels/core/error.h"

namespace cameo {
namespace {

// 0 for a format that holds no plane of Cameo's.
int texel_bytes(VkFormat format, int plane) {
  switch (format) {
    case VK_FORMAT_R8_UNORM:
    case VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM:
      return 1;
    case VK_FORMAT_G8_B8R8_2PLANE_420_UNORM:
      return plane + 1;
    case VK_FORMAT_R8G8_UNORM:
    case VK_FORMAT_G8B8G8R8_422_UNORM:
    case VK_FORMAT_B8G8R8G8_422_UNORM:
      return 2;
    case VK_FORMAT_R8G8B8_UNORM:
    case VK_FORMAT_B8G8R8_UNORM:
      return 3;
    case VK_FORMAT_R8G8B8A8_UNORM:
    case VK_FORMAT_R8G8B8A8_SRGB:
    case VK_FORMAT_B8G8R8A8_UNORM:
    case VK_FORMAT_B8G8R8A8_SRGB:
      return 4;
    default:
      return 0;
  }
}

GstVulkanImageMemory* image_at(GstBuffer* buffer, guint index) {
  if (index >= gst_buffer_n_memory(buffer)) return nullptr;
  GstMemory* memory = gst_buffer_peek_memory(buffer, index);
  return gst_is_vulkan_image_memory(memory) ? reinterpret_cast<GstVulkanImageMemory*>(memory)
                                            : nullptr;
}

// From GStreamer 1.24, one image may hold all the planes.
bool holds_all_planes(const GstVulkanImageMemory& memory, const Format& format) {
  const VkFormat held = memory.create_info.format;
  return format.plane_count() == (held == VK_FORMAT_G8_B8R8_2PLANE_420_UNORM    ? 2
                                  : held == VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM ? 3
                                                                                : 0);
}

}  // namespace

std::optional<VulkanImages> vulkan_images_of(GstElement* element, GstBuffer* buffer,
                                             const FrameInfo& info,
                                             const std::shared_ptr<Gpu>& known) {
  const GstVulkanImageMemory* first = image_at(buffer, 0);
  if (first == nullptr) return std::nullopt;
  const GstVulkanQueue* queue = known ? queue_of(*known) : nullptr;
  VulkanImages images{queue != nullptr && queue->device == first->device
                          ? known
                          : adopt_device(element, first->device),
                      {}};
  const auto refuse = [](const auto&... problem) {
    throw Error(Fault::frame, "A frame's Vulkan images ", problem...,
                ". Correct the element that made them, or pass the frame through vulkandownload.");
  };
  if (!images.gpu) refuse("are on a device that Cameo cannot compute on");

  const bool joined = holds_all_planes(*first, *info.format);
  for (int plane = 0; plane < info.format->plane_count(); ++plane) {
    const GstVulkanImageMemory* memory = joined ? first : image_at(buffer, plane);
    if (memory == nullptr || memory->device != first->device) refuse("lack plane ", plane);
    const Component texels = info.format->texels(plane);
    if (!vulkan::image_can_hold(info, plane)) {
      throw Error(Fault::frame, "A Vulkan image cannot hold ", info.format->name,
                  " of odd width. Use an even width, or another format.");
    }
    const Size needed = joined ? info.size : texels.samples(info.size);
    const VkImageCreateInfo& made = memory->create_info;
    if (texel_bytes(made.format, plane) != texels.step ||
        made.extent.width < static_cast<uint32_t>(needed.width) ||
        made.extent.height < static_cast<uint32_t>(needed.height)) {
      refuse("are too small or in the wrong format for ", info.size.width, "x", info.size.height,
             " ", info.format->name);
    }
    if ((memory->usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) == 0) refuse("do not allow transfers");
    // Work on one queue is ordered by barriers. Another queue's would need its semaphores.
    const GstVulkanQueue* user = memory->barrier.parent.queue;
    constexpr VkImageUsageFlags kVideoDecoderOutput = 0x400;  // From VK_KHR_video_decode_queue.
    if ((memory->usage & kVideoDecoderOutput) != 0 ||
        (user != nullptr && user->queue != queue_of(*images.gpu)->queue))
      refuse("belong to another queue");
    const VkImageAspectFlags aspect =
        joined ? VK_IMAGE_ASPECT_PLANE_0_BIT << plane : VK_IMAGE_ASPECT_COLOR_BIT;
    images.planes.push_back({memory->image, aspect, memory->barrier.image_layout});
  }
  return images;
}

void note_transfer(GstBuffer* buffer, Access access) {
  const bool wrote = access == Access::write;
  for (guint index = 0; GstVulkanImageMemory* memory = image_at(buffer, index); ++index) {
    memory->barrier.parent.pipeline_stages = VK_PIPELINE_STAGE_TRANSFER_BIT;
    memory->barrier.parent.access_flags =
        wrote ? VK_ACCESS_TRANSFER_WRITE_BIT : VK_ACCESS_TRANSFER_READ_BIT;
    memory->barrier.image_layout =
        wrote ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  }
}

Ref<GstBufferPool> create_vulkan_image_pool(Gpu& gpu, GstCaps* caps) {
  const GstVulkanQueue* queue = queue_of(gpu);
  if (queue == nullptr) {
    throw Error(Fault::device,
                "GStreamer's Vulkan library cannot open this device, so there can be no Vulkan "
                "images. Choose a device with a graphics queue, or set memory=system.");
  }
  const auto no_images = [&] {
    return Error(Fault::frame, "The device has no Vulkan images for ", to_string(caps),
                 ". Convert the frames to BGRA before cameoimport.");
  };
  // The pool would crash on a format that GStreamer has no image for, such as ARGB that is not
  // sRGB.
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps) ||
      gst_vulkan_format_from_video_info(&info, 0) == VK_FORMAT_UNDEFINED) {
    throw no_images();
  }
  auto pool = own(gst_vulkan_image_buffer_pool_new(queue->device));
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps, 1, 0, 0);
  if (!gst_buffer_pool_set_config(pool.get(), config)) throw no_images();
  return pool;
}

void write_vulkan_images(GstElement* element, Backend& backend, const Frame& from, GstBuffer* to) {
  const auto images = vulkan_images_of(element, to, from, backend.gpu());
  require(images.has_value(), "a pool of images gives other memory");
  dynamic_cast<vulkan::ImageBackend&>(backend).write_images(from, images->planes, hold(to));
  note_transfer(to, Access::write);
}

}  // namespace cameo
