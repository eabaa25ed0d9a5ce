// Converts between GstVulkanDevice and Gpu, for the files that use GStreamer's Vulkan library.
#pragma once

#include <gst/video/video.h>
// First, or GStreamer's headers would give handles other types than the kernels have.
#include <vulkan/vulkan.h>

// In GStreamer 1.22, gstvkqueue.h does not declare its linkage. What it needs is included above.
extern "C" {
#include <gst/vulkan/vulkan.h>
}

#include "kernels/core/device.h"

namespace cameo {

// Returns the one Gpu of this device, or null if Cameo cannot use the device.
std::shared_ptr<Gpu> adopt_device(GstElement* element, GstVulkanDevice* device);

// Returns null if GStreamer's library did not open the GPU.
GstVulkanQueue* queue_of(Gpu& gpu);

}  // namespace cameo
