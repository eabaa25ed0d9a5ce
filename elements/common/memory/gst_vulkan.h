// Works with GStreamer's own Vulkan library. In a build without it, nothing is shared or found.
#pragma once

#include <string>

#include "kernels/ops/backend.h"
#include "lib/ref.h"

namespace cameo {

inline constexpr const char* kVulkanImageFeature = "memory:VulkanImage";

bool has_gst_vulkan();
// Throws unless has_gst_vulkan().
void require_vulkan_images();

// Returns the device of the application or of a neighbour, if it fits the name, and otherwise one
// that neighbours can share. Throws as vulkan::open_gpu() does.
std::shared_ptr<Gpu> open_shared_gpu(GstElement* element, const std::string& name);

enum class VulkanQuery {
  none,
  search,  // One of Cameo's elements asks whether there is a device.
  demand,  // A stock element asks, and will open a device itself unless it is answered.
};

VulkanQuery classify(GstQuery* query);
bool answer_vulkan_query(GstElement* element, GstQuery* query, Gpu& gpu);

// Throws unless the GPU is one that stock elements share.
Ref<GstBufferPool> create_vulkan_image_pool(Gpu& gpu, GstCaps* caps);

// Has a Vulkan back end copy the frame into a buffer of that pool.
void write_vulkan_images(GstElement* element, Backend& backend, const Frame& from, GstBuffer* to);

}  // namespace cameo
