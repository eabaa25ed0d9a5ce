// The compute shaders, and the pipelines that one device has made from them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>

#include "kernels/vulkan/pipeline_cache.h"

namespace cameo::vulkan {

// Every shader has the same layout: storage buffers, the first of them its output, and push
// constants.
inline constexpr uint32_t kBindings = 8;
inline constexpr uint32_t kPushBytes = 128;
inline constexpr uint32_t kGroupSize = 64;  // As in shaders/common.glsl.

// SPIR-V that lives for ever. Its address is its identity.
using Shader = std::span<const uint32_t>;

// Choices between code paths are specialization constants. Sizes are push constants, so that a
// model needs a few pipelines rather than one for each layer.
struct Kernel {
  Shader shader;
  std::array<uint32_t, 12> constants{};
  bool writes_last = false;  // Its last binding is an output too.
};

class Pipelines : Pinned {
 public:
  explicit Pipelines(const Connection& connection);
  ~Pipelines() { save(); }

  VkDescriptorSetLayout set_layout() const { return set_layout_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }

  // Makes the pipeline at the first request, on any thread.
  VkPipeline get(const Kernel& kernel);
  // Adds those that are new to the cache on disk.
  void save() noexcept;

 private:
  using Pipeline = Handle<VkPipeline, vkDestroyPipeline>;

  Pipeline create(const Kernel& kernel) const;

  VkDevice device_;
  Handle<VkDescriptorSetLayout, vkDestroyDescriptorSetLayout> set_layout_;
  Handle<VkPipelineLayout, vkDestroyPipelineLayout> layout_;
  std::mutex mutex_;  // Guards all that follows.
  PipelineCache cache_;
  size_t saved_ = 0;
  std::map<std::pair<const uint32_t*, decltype(Kernel::constants)>, Pipeline> made_;
};

}  // namespace cameo::vulkan
