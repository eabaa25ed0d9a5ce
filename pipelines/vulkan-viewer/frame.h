// A picture and its mask, where Cameo left them on the GPU.
#pragma once

#include <gst/cameo/gstcameovulkan.h>

#include <memory>

// The pipeline cannot reuse the bytes while this lives, and the device's handles stay valid.
class Frame {
 public:
  explicit Frame(GstSample* sample);

  // Records the barriers around a fragment shader's reads, outside a render pass.
  void record_acquire(VkCommandBuffer commands) const;
  void record_release(VkCommandBuffer commands) const;

  // For std::lock_guard, around every use of the queue: the pipeline submits to it too.
  void lock() const { gst_cameo_vulkan_view_lock_queue(picture_view_.get()); }
  void unlock() const { gst_cameo_vulkan_view_unlock_queue(picture_view_.get()); }

  GstCameoVulkanDevice gpu{};
  GstCameoVulkanPlane picture{};
  GstCameoVulkanPlane mask{};
  GstCameoTransform mask_to_picture{};
  float aspect = 1;  // Width over height, on a screen.

 private:
  struct Free {
    void operator()(GstCameoVulkanView* view) const { gst_cameo_vulkan_view_free(view); }
  };
  std::unique_ptr<GstCameoVulkanView, Free> picture_view_;
  std::unique_ptr<GstCameoVulkanView, Free> mask_view_;
};
