// Preloaded, this stands between Cameo and the Vulkan loader. Each of these variables, if set,
// changes something:
//   CAMEO_TEST_DISCRETE        the device says that it is a discrete card
//   CAMEO_TEST_NO_DISPATCHES   shaders are compiled and never run
//   CAMEO_TEST_DROP_BARRIER    the first barrier that work needs after a dispatch is left out
//   CAMEO_TEST_SHORT_BINDINGS  every binding ends after its first word
//   CAMEO_TEST_VARIANTS        a folder that gets a file for each pipeline: the specialization
//                              constants, and then the SPIR-V
#include <dlfcn.h>
#include <vulkan/vulkan.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

// RTLD_NEXT would miss a loader that only a plugin has brought in.
#define REAL(name) reinterpret_cast<PFN_##name>(dlsym(loader(), #name))

namespace {

void* loader() {
  static void* const kLoader = dlopen("libvulkan.so.1", RTLD_NOW);
  return kLoader;
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

// Cameo makes a pipeline straight after its module, on the same thread.
thread_local std::string last_code;
thread_local VkCommandBuffer just_dispatched = VK_NULL_HANDLE;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): Vulkan's are in another style.

void vkGetPhysicalDeviceProperties(VkPhysicalDevice device,
                                   VkPhysicalDeviceProperties* properties) {
  REAL(vkGetPhysicalDeviceProperties)(device, properties);
  if (is_set("CAMEO_TEST_DISCRETE")) properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void vkCmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  if (is_set("CAMEO_TEST_NO_DISPATCHES")) return;
  just_dispatched = commands;
  REAL(vkCmdDispatch)(commands, x, y, z);
}

void vkCmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from,
                          VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t memory_count,
                          const VkMemoryBarrier* memory, uint32_t buffer_count,
                          const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                          const VkImageMemoryBarrier* images) {
  static std::atomic_flag dropped;
  const bool follows_dispatch = just_dispatched == commands;
  just_dispatched = VK_NULL_HANDLE;
  if (is_set("CAMEO_TEST_DROP_BARRIER") && follows_dispatch &&
      (to & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT) != 0 && !dropped.test_and_set()) {
    return;
  }
  const auto real = REAL(vkCmdPipelineBarrier);
  real(commands, from, to, flags, memory_count, memory, buffer_count, buffers, image_count, images);
}

void vkUpdateDescriptorSets(VkDevice device, uint32_t count, const VkWriteDescriptorSet* given,
                            uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  std::vector<VkWriteDescriptorSet> writes(given, given + count);
  std::vector<VkDescriptorBufferInfo> shortened(count);
  if (is_set("CAMEO_TEST_SHORT_BINDINGS")) {
    for (uint32_t i = 0; i < count; ++i) {
      shortened[i] = *given[i].pBufferInfo;
      shortened[i].range = sizeof(uint32_t);
      writes[i].pBufferInfo = &shortened[i];
    }
  }
  REAL(vkUpdateDescriptorSets)(device, count, writes.data(), copy_count, copies);
}

VkResult vkCreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkShaderModule* module) {
  last_code.assign(reinterpret_cast<const char*>(info->pCode), info->codeSize);
  return REAL(vkCreateShaderModule)(device, info, allocator, module);
}

VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                  const VkComputePipelineCreateInfo* info,
                                  const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  if (const char* folder = std::getenv("CAMEO_TEST_VARIANTS")) {
    const VkSpecializationInfo& constants = *info->stage.pSpecializationInfo;
    const std::string variant =
        std::string(static_cast<const char*>(constants.pData), constants.dataSize) + last_code;
    const std::string name = std::to_string(std::hash<std::string>()(variant));
    if (!(std::ofstream(std::filesystem::path(folder) / name) << variant << std::flush)) {
      return VK_ERROR_INITIALIZATION_FAILED;
    }
  }
  return REAL(vkCreateComputePipelines)(device, cache, count, info, allocator, pipelines);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
