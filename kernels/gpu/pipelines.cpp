#include "kernels/gpu/pipelines.h"

namespace cameo::vulkan {

Pipelines::Pipelines(const Connection& connection)
    : device_(connection.device), cache_(connection) {
  std::array<VkDescriptorSetLayoutBinding, kBindings> bindings{};
  for (uint32_t i = 0; i < kBindings; ++i) {
    bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  set_layout_ = {
      device_, vkCreateDescriptorSetLayout,
      VkDescriptorSetLayoutCreateInfo{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                      .bindingCount = kBindings,
                                      .pBindings = bindings.data()},
      "create a descriptor layout"};
  const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, kPushBytes};
  layout_ = {device_, vkCreatePipelineLayout,
             VkPipelineLayoutCreateInfo{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = 1,
                                        .pSetLayouts = set_layout_.address(),
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &push},
             "create a pipeline layout"};
}

VkPipeline Pipelines::get(const Variant& variant) {
  const std::lock_guard lock(mutex_);
  const std::pair key{variant.code.data(), variant.constants};
  auto found = made_.find(key);
  if (found == made_.end()) found = made_.emplace(key, create(variant)).first;
  return found->second.get();
}

void Pipelines::save() noexcept {
  const std::lock_guard lock(mutex_);
  if (std::exchange(saved_, made_.size()) != made_.size()) cache_.save();
}

Pipelines::Pipeline Pipelines::create(const Variant& variant) const {
  const Handle<VkShaderModule, vkDestroyShaderModule> module(
      device_, vkCreateShaderModule,
      VkShaderModuleCreateInfo{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                               .codeSize = variant.code.size_bytes(),
                               .pCode = variant.code.data()},
      "load a shader");

  std::array<VkSpecializationMapEntry, std::tuple_size_v<decltype(variant.constants)>> entries{};
  for (uint32_t i = 0; i < entries.size(); ++i) {
    entries[i] = {i, i * uint32_t{sizeof(uint32_t)}, sizeof(uint32_t)};
  }
  const VkSpecializationInfo constants{entries.size(), entries.data(), sizeof(variant.constants),
                                       variant.constants.data()};
  const auto create_pipeline = [&](VkDevice device, const auto* info,
                                   const VkAllocationCallbacks* allocator, VkPipeline* pipeline) {
    return vkCreateComputePipelines(device, cache_.get(), 1, info, allocator, pipeline);
  };
  return {device_, create_pipeline,
          VkComputePipelineCreateInfo{
              .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
              .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                        .module = module.get(),
                        .pName = "main",
                        .pSpecializationInfo = &constants},
              .layout = layout_.get()},
          "compile a shader"};
}

}  // namespace cameo::vulkan
