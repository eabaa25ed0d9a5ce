// gst_vulkan_images.h, for a build with Vulkan but without GStreamer's Vulkan library.
#include "elements/common/memory/gst_vulkan_images.h"

namespace cameo {

std::optional<VulkanImages> vulkan_images_of(GstElement* /*element*/, GstBuffer* /*buffer*/,
                                             const FrameInfo& /*info*/,
                                             const std::shared_ptr<Gpu>& /*known*/) {
  return std::nullopt;
}

void note_transfer(GstBuffer* /*buffer*/, Access /*access*/) {}

}  // namespace cameo
