// The graphics pipeline that runs viewer.frag on a frame's two VkBuffers.
#pragma once

#include <vulkan/vulkan.hpp>

#include "frame.h"

class Painter {
 public:
  Painter(vk::Device device, vk::RenderPass pass);

  // Records, inside the render pass, the frame at the largest size that fits. The commands of the
  // previous call must have completed.
  void record(vk::CommandBuffer commands, const Frame& frame, vk::Extent2D extent) const;

 private:
  vk::Device device_;
  vk::UniqueDescriptorSetLayout set_layout_;
  vk::UniqueDescriptorPool pool_;
  vk::DescriptorSet set_;
  vk::UniquePipelineLayout layout_;
  vk::UniquePipeline pipeline_;
};
