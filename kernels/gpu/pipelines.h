// The compute shaders, and the pipelines that one device has made from them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>

#include "kernels/gpu/pipeline_cache.h"

namespace cameo::vulkan {

// Every shader has the same layout: storage buffers, the first of them its output, and push
// constants.
inline constexpr uint32_t kBindings = 8;
inline constexpr uint32_t kPushBytes = 128;
inline constexpr uint32_t kGroupSize = 64;  // As in common.glsl.

// Choices between code paths are specialization constants. Sizes are push constants, so that a
// model needs a few pipelines rather than one for each layer.
struct Variant {
  std::span<const uint32_t> code;  // SPIR-V that lives for ever. Its address is its identity.
  std::array<uint32_t, 12> constants{};
};

class Pipelines : Pinned {
 public:
  explicit Pipelines(const Connection& connection);
  ~Pipelines() { save(); }

  VkDescriptorSetLayout set_layout() const { return set_layout_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }

  // Makes the pipeline at the first request, on any thread.
  VkPipeline get(const Variant& variant);
  // Adds those that are new to the cache on disk.
  void save() noexcept;

 private:
  using Pipeline = Handle<VkPipeline, vkDestroyPipeline>;

  Pipeline create(const Variant& variant) const;

  VkDevice device_;
  Handle<VkDescriptorSetLayout, vkDestroyDescriptorSetLayout> set_layout_;
  Handle<VkPipelineLayout, vkDestroyPipelineLayout> layout_;
  std::mutex mutex_;  // Guards all that follows.
  PipelineCache cache_;
  size_t saved_ = 0;
  std::map<std::pair<const uint32_t*, decltype(Variant::constants)>, Pipeline> made_;
};

}  // namespace cameo::vulkan
