// The memory types and limits of real drivers, as their sources and users' reports give them.
#pragma once

#include <vulkan/vulkan.h>

#include <string_view>
#include <vector>

namespace cameo::test {

struct Profile {
  std::string_view name;
  VkPhysicalDeviceType type;
  std::vector<VkMemoryPropertyFlags> memory;
  uint32_t largest_binding = 1U << 30U;
  uint32_t largest_group = 1024;
  VkDeviceSize extra_bytes = 0;  // That each buffer needs.
  bool imports_host_pointers = true;
};

inline std::vector<Profile> all_profiles() {
  constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  constexpr VkMemoryPropertyFlags kCombined =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  constexpr VkMemoryPropertyFlags kCached =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  constexpr auto kIntegrated = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  return {
      {"v3dv", kIntegrated, {kLocal | kCombined}, 1U << 27U, 256, 64, false},
      {"anv", kIntegrated, {kLocal, kLocal | kCombined, kLocal | kCombined | kCached}},
      {"anv-atom", kIntegrated, {kLocal | kCombined, kLocal | kCached}},
      {"radv-apu", kIntegrated, {kLocal, kCombined, kLocal | kCombined, kCombined | kCached}},
      {"nvidia",
       VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
       {0, kLocal, kCombined, kCombined | kCached, kLocal | kCombined}},
  };
}

}  // namespace cameo::test
