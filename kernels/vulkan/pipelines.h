// The compute shaders, and the pipelines that one device has made from them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>

#include "kernels/vulkan/handle.h"

namespace cameo::vulkan {

// Every shader has the same layout: storage buffers, the first of them its output, and push
// constants.
inline constexpr uint32_t kBindings = 5;
inline constexpr uint32_t kPushBytes = 128;
inline constexpr uint32_t kGroupSize = 64;  // As in shaders/common.glsl.

enum class Shader {
  blend,
  blur,
  conv,
  copy,
  copy_plane,
  depthwise,
  draw,
  elementwise,
  join_mask,
  mean,
  pool,
  refine_points,
  resize,
  sample,
  sample_region,
  shrink,
};

// Choices between code paths are specialization constants. Sizes are push constants, so that a
// model needs a few pipelines rather than one for each layer.
struct Kernel {
  Shader shader;
  std::array<uint32_t, 5> constants{};
};

class Pipelines {
 public:
  explicit Pipelines(VkDevice device);

  VkDescriptorSetLayout set_layout() const { return set_layout_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }

  // Makes the pipeline at the first request, on any thread.
  VkPipeline get(const Kernel& kernel);

 private:
  using Pipeline = Handle<VkPipeline, vkDestroyPipeline>;

  Pipeline create(const Kernel& kernel) const;

  VkDevice device_;
  Handle<VkDescriptorSetLayout, vkDestroyDescriptorSetLayout> set_layout_;
  Handle<VkPipelineLayout, vkDestroyPipelineLayout> layout_;
  std::mutex mutex_;
  std::map<std::pair<Shader, decltype(Kernel::constants)>, Pipeline> made_;
};

}  // namespace cameo::vulkan
