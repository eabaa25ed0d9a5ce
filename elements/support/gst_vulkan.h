// Works with GStreamer's own Vulkan library. In a build without it, nothing is shared or found.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elements/support/ref.h"
#include "kernels/vulkan/images.h"

namespace cameo {

inline constexpr const char* kVulkanImageFeature = "memory:VulkanImage";

bool has_gst_vulkan();

// The device of the application or of a neighbour, if it fits the name, and otherwise one that
// neighbours can share. Throws as vulkan::open_gpu() does.
std::shared_ptr<Gpu> open_shared_gpu(GstElement* element, const std::string& name);

enum class VulkanQuery {
  none,
  search,  // One of Cameo's elements asks whether there is a device.
  demand,  // A stock element asks, and will open a device itself unless it is answered.
};

VulkanQuery classify(GstQuery* query);
bool answer_vulkan_query(GstElement* element, GstQuery* query, Gpu& gpu);

struct VulkanImages {
  std::shared_ptr<Gpu> gpu;
  std::vector<vulkan::Image> planes;
};

// Empty for any other kind of memory. Throws if the images do not hold such a frame. `known` is the
// element's GPU, or null.
std::optional<VulkanImages> vulkan_images_of(GstElement* element, GstBuffer* buffer,
                                             const FrameInfo& info,
                                             const std::shared_ptr<Gpu>& known);

// Records a submitted transfer in the images' barrier fields, by which stock elements order theirs.
void note_transfer(GstBuffer* buffer, Access access);

// Throws unless the GPU is one that stock elements share.
Ref<GstBufferPool> create_vulkan_image_pool(Gpu& gpu, GstCaps* caps);

}  // namespace cameo
