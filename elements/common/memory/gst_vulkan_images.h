// The VkImages of a memory:VulkanImage frame.
#pragma once

#include <optional>
#include <vector>

#include "kernels/ops/frames/vulkan/images.h"
#include "lib/ref.h"

namespace cameo {

struct VulkanImages {
  std::shared_ptr<Gpu> gpu;
  std::vector<vulkan::Image> planes;
};

// Returns nothing for any other kind of memory. Throws if the images do not hold such a frame.
// `known` is the element's GPU, or null.
std::optional<VulkanImages> vulkan_images_of(GstElement* element, GstBuffer* buffer,
                                             const FrameInfo& info,
                                             const std::shared_ptr<Gpu>& known);

// Records a submitted transfer in the images' barrier fields, by which stock elements order theirs.
void note_transfer(GstBuffer* buffer, Access access);

}  // namespace cameo
