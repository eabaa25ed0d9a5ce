// Reads frames and masks on the GPU as an application does: with commands of its own.
#pragma once

#include <gst/cameo/gstcameovulkan.h>

#include <memory>
#include <vector>

#include "tests/elements/support/owned.h"

namespace cameo::test {

using View = std::unique_ptr<GstCameoVulkanView, decltype(&gst_cameo_vulkan_view_free)>;

// These throw the library's error.
View frame_view(const Frame& frame);
View mask_view(const Frame& frame);
void wait_for(const View& view);

GstCameoVulkanDevice device_of(const View& view);
std::vector<GstCameoVulkanPlane> planes_of(const View& view);

// Copies each plane out on the view's queue, with no other wait than the view's barrier.
std::vector<std::vector<uint8_t>> copy_planes(const View& view);
// The same, put together as a frame in system memory.
Frame read_on_gpu(const Frame& frame);

// The bytes of each plane's rows, without the padding between them.
std::vector<uint8_t> rows_of(const Frame& frame);

}  // namespace cameo::test
