// Usage: shader-statistics FILE...
//
// Compiles the variants that interposer.cpp wrote on the first Vulkan device, and runs none. Each
// line of the output is a file, the name of one of the driver's statistics and its value, between
// tabs.
#include <vulkan/vulkan.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/gpu/pipelines.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kConstants = std::tuple_size_v<decltype(Variant::constants)>;

void must(VkResult result, const std::string& action) {
  if (result < VK_SUCCESS) {
    throw std::runtime_error("Vulkan cannot " + action + ": error " + std::to_string(result));
  }
}

// The device lasts as long as the process.
VkDevice open_first_device() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo start{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                   .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  must(vkCreateInstance(&start, nullptr, &instance), "start");
  uint32_t count = 1;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  must(vkEnumeratePhysicalDevices(instance, &count, &physical), "list devices");
  if (count == 0) throw std::runtime_error("The driver offers no device");

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, nullptr,
      VK_TRUE};
  const char* extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &feature,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = 1,
                                .ppEnabledExtensionNames = &extension};
  VkDevice device = VK_NULL_HANDLE;
  must(vkCreateDevice(physical, &info, nullptr, &device), "open the device");
  return device;
}

// The layout of Pipelines.
VkPipelineLayout create_layout(VkDevice device) {
  std::array<VkDescriptorSetLayoutBinding, kBindings> bindings{};
  for (uint32_t i = 0; i < kBindings; ++i) {
    bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  const VkDescriptorSetLayoutCreateInfo set_info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, kBindings, bindings.data()};
  VkDescriptorSetLayout set = VK_NULL_HANDLE;
  must(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set), "create a set's layout");
  const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, kPushBytes};
  const VkPipelineLayoutCreateInfo info{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &push};
  VkPipelineLayout layout = VK_NULL_HANDLE;
  must(vkCreatePipelineLayout(device, &info, nullptr, &layout), "create a pipeline layout");
  return layout;
}

VkPipeline compile(VkDevice device, VkPipelineLayout layout, const std::string& file) {
  constexpr uint32_t kWord = sizeof(uint32_t);
  std::vector<uint32_t> words(std::filesystem::file_size(file) / kWord);
  if (words.size() <= kConstants ||
      !std::ifstream(file).read(reinterpret_cast<char*>(words.data()), words.size() * kWord)) {
    throw std::runtime_error(file + " holds no shader");
  }
  const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                      (words.size() - kConstants) * kWord, &words[kConstants]};
  VkShaderModule module = VK_NULL_HANDLE;
  must(vkCreateShaderModule(device, &code, nullptr, &module), "load " + file);

  std::array<VkSpecializationMapEntry, kConstants> entries{};
  for (uint32_t i = 0; i < kConstants; ++i) entries[i] = {i, i * kWord, kWord};
  const VkSpecializationInfo constants{kConstants, entries.data(), kConstants * kWord,
                                       words.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  must(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
       "compile " + file);
  vkDestroyShaderModule(device, module, nullptr);
  return pipeline;
}

void print_statistics(VkDevice device, VkPipeline pipeline, const std::string& file) {
  const auto get = reinterpret_cast<PFN_vkGetPipelineExecutableStatisticsKHR>(
      vkGetDeviceProcAddr(device, "vkGetPipelineExecutableStatisticsKHR"));
  const VkPipelineExecutableInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                         pipeline, 0};
  uint32_t count = 0;
  must(get(device, &info, &count, nullptr), "count statistics");
  std::vector<VkPipelineExecutableStatisticKHR> all(
      count, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
  must(get(device, &info, &count, all.data()), "give statistics");
  for (const VkPipelineExecutableStatisticKHR& each : all) {
    if (each.format != VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR) continue;
    std::cout << file << '\t' << each.name << '\t' << each.value.u64 << '\n';
  }
}

}  // namespace
}  // namespace cameo::vulkan

int main(int argc, char** argv) try {
  using namespace cameo::vulkan;
  VkDevice device = open_first_device();
  VkPipelineLayout layout = create_layout(device);
  for (int i = 1; i < argc; ++i) {
    VkPipeline pipeline = compile(device, layout, argv[i]);
    print_statistics(device, pipeline, argv[i]);
    vkDestroyPipeline(device, pipeline, nullptr);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
