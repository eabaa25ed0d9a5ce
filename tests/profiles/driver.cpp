// Preloaded, this makes a software driver pose as the hardware that CAMEO_TEST_PROFILE names. New
// memory is dirty. Memory that is not coherent passes data only when it is flushed or invalidated.
// CAMEO_TEST_FAULT=wrong leaves work groups out, and =failing loses the device.
// CAMEO_TEST_LOG=memory prints each allocation.
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "tests/profiles/profiles.h"
#include "tests/profiles/uncached.h"

// The loader's function of that name.
#define REAL(name) reinterpret_cast<PFN_##name>(loader_function(#name))

namespace cameo::test {
namespace {

// The program itself need not link the loader.
void* loader_function(const char* name) {
  static void* const kLoader = dlopen("libvulkan.so.1", RTLD_NOW);
  return dlsym(kLoader, name);
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

[[noreturn]] void fail(std::string_view cause) {
  std::cerr << "The profile says: " << cause << '\n';
  std::abort();
}

const Profile& profile() {
  static const auto* const kAll = new auto(all_profiles());
  const auto found = std::ranges::find(*kAll, variable("CAMEO_TEST_PROFILE"), &Profile::name);
  if (found == kAll->end()) fail("CAMEO_TEST_PROFILE names none");
  return *found;
}

uint32_t types_with(VkMemoryPropertyFlags flags) {
  uint32_t types = 0;
  for (size_t type = 0; type < profile().memory.size(); ++type)
    types |= (profile().memory[type] & flags) == flags ? 1U << type : 0;
  return types;
}

struct Memory {
  VkMemoryPropertyFlags flags = 0;
  std::span<uint8_t> bytes;    // The driver's.
  std::vector<uint8_t> cache;  // The CPU's, if it is not coherent.
  void* hidden = nullptr;
};

// Neither is destroyed, since Vulkan may be called while the program exits.
std::mutex& mutex = *new std::mutex;
std::map<VkDeviceMemory, Memory>& memories = *new std::map<VkDeviceMemory, Memory>;
std::atomic<PFN_vkGetMemoryHostPointerPropertiesEXT> real_host_properties;
std::atomic<PFN_vkGetMemoryFdPropertiesKHR> real_fd_properties;

// As a driver's mappings are, it is aligned to 64 bytes.
uint8_t* cache_of(Memory& memory) {
  return memory.cache.data() + (-reinterpret_cast<uintptr_t>(memory.cache.data()) & 63U);
}

bool is_import(const VkMemoryAllocateInfo& info) {
  for (const auto* each = static_cast<const VkBaseInStructure*>(info.pNext); each != nullptr;
       each = each->pNext) {
    if (each->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT ||
        each->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR)
      return true;
  }
  return false;
}

VkResult host_properties(VkDevice device, VkExternalMemoryHandleTypeFlagBits type,
                         const void* pointer, VkMemoryHostPointerPropertiesEXT* properties) {
  const VkResult result = real_host_properties.load()(device, type, pointer, properties);
  properties->memoryTypeBits = types_with(VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
  return result;
}

VkResult fd_properties(VkDevice device, VkExternalMemoryHandleTypeFlagBits type, int fd,
                       VkMemoryFdPropertiesKHR* properties) {
  const VkResult result = real_fd_properties.load()(device, type, fd, properties);
  properties->memoryTypeBits = types_with(0);
  return result;
}

}  // namespace

// C linkage puts these outside the namespace. The parameters have the names of Vulkan's header.
extern "C" {

void vkGetPhysicalDeviceProperties(VkPhysicalDevice physicalDevice,
                                   VkPhysicalDeviceProperties* pProperties) {
  REAL(vkGetPhysicalDeviceProperties)(physicalDevice, pProperties);
  VkPhysicalDeviceLimits& limits = pProperties->limits;
  pProperties->deviceType = profile().type;
  limits.maxStorageBufferRange = std::min(limits.maxStorageBufferRange, profile().largest_binding);
  limits.maxComputeWorkGroupInvocations =
      std::min(limits.maxComputeWorkGroupInvocations, profile().largest_group);
}

void vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice physicalDevice,
                                         VkPhysicalDeviceMemoryProperties* pMemoryProperties) {
  REAL(vkGetPhysicalDeviceMemoryProperties)(physicalDevice, pMemoryProperties);
  pMemoryProperties->memoryTypeCount = profile().memory.size();
  for (size_t type = 0; type < profile().memory.size(); ++type)
    pMemoryProperties->memoryTypes[type] = {profile().memory[type], 0};
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char* pName) {
  const PFN_vkVoidFunction real = REAL(vkGetDeviceProcAddr)(device, pName);
  if (real != nullptr && pName == std::string_view("vkGetMemoryHostPointerPropertiesEXT")) {
    real_host_properties = reinterpret_cast<PFN_vkGetMemoryHostPointerPropertiesEXT>(real);
    return profile().imports_host_pointers ? reinterpret_cast<PFN_vkVoidFunction>(host_properties)
                                           : nullptr;
  }
  if (real != nullptr && pName == std::string_view("vkGetMemoryFdPropertiesKHR")) {
    real_fd_properties = reinterpret_cast<PFN_vkGetMemoryFdPropertiesKHR>(real);
    return reinterpret_cast<PFN_vkVoidFunction>(fd_properties);
  }
  return real;
}

void vkGetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                   VkMemoryRequirements* pMemoryRequirements) {
  REAL(vkGetBufferMemoryRequirements)(device, buffer, pMemoryRequirements);
  pMemoryRequirements->memoryTypeBits = types_with(0);
  pMemoryRequirements->size += profile().extra_bytes;
}

void vkGetImageMemoryRequirements(VkDevice device, VkImage image,
                                  VkMemoryRequirements* pMemoryRequirements) {
  REAL(vkGetImageMemoryRequirements)(device, image, pMemoryRequirements);
  pMemoryRequirements->memoryTypeBits = types_with(0);
}

VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo* pAllocateInfo,
                          const VkAllocationCallbacks* pAllocator, VkDeviceMemory* pMemory) {
  VkMemoryAllocateInfo info = *pAllocateInfo;
  Memory memory{profile().memory.at(std::exchange(info.memoryTypeIndex, 0))};
  const VkResult result = REAL(vkAllocateMemory)(device, &info, pAllocator, pMemory);
  if (result != VK_SUCCESS) return result;
  if (void* bytes = nullptr;
      !is_import(info) &&
      REAL(vkMapMemory)(device, *pMemory, 0, VK_WHOLE_SIZE, 0, &bytes) == VK_SUCCESS) {
    memory.bytes = {static_cast<uint8_t*>(bytes), info.allocationSize};
    std::ranges::fill(memory.bytes, 0xff);  // As floats, these are NaN.
  }
  if (variable("CAMEO_TEST_LOG") == "memory")
    std::cerr << "Allocated " << info.allocationSize << " with " << memory.flags << '\n';
  const std::lock_guard lock(mutex);
  memories[*pMemory] = std::move(memory);
  return result;
}

void vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* pAllocator) {
  const std::lock_guard lock(mutex);
  if (const auto freed = memories.extract(memory); freed && freed.mapped().hidden != nullptr)
    forget(freed.mapped().hidden);
  REAL(vkFreeMemory)(device, memory, pAllocator);
}

VkResult vkMapMemory(VkDevice /*device*/, VkDeviceMemory memory, VkDeviceSize offset,
                     VkDeviceSize /*size*/, VkMemoryMapFlags /*flags*/, void** ppData) {
  const std::lock_guard lock(mutex);
  Memory& known = memories.at(memory);
  uint8_t* bytes = known.bytes.data();
  if ((known.flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) == 0)
    fail("memory is mapped that the host cannot see");
  if ((known.flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) == 0) {
    if (types_with(VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0)
      fail("uncached memory is mapped, though there is cached");
    bytes = static_cast<uint8_t*>(known.hidden = hide(bytes));
  } else if ((known.flags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
    known.cache.assign(known.bytes.size() + 63, 0xff);
    bytes = cache_of(known);
  }
  *ppData = bytes + offset;
  return VK_SUCCESS;
}

VkResult vkFlushMappedMemoryRanges(VkDevice /*device*/, uint32_t memoryRangeCount,
                                   const VkMappedMemoryRange* pMemoryRanges) {
  const std::lock_guard lock(mutex);
  for (const VkMappedMemoryRange& range : std::span(pMemoryRanges, memoryRangeCount)) {
    Memory& known = memories.at(range.memory);
    if (!known.cache.empty()) std::copy_n(cache_of(known), known.bytes.size(), known.bytes.data());
  }
  return VK_SUCCESS;
}

VkResult vkInvalidateMappedMemoryRanges(VkDevice /*device*/, uint32_t memoryRangeCount,
                                        const VkMappedMemoryRange* pMemoryRanges) {
  const std::lock_guard lock(mutex);
  for (const VkMappedMemoryRange& range : std::span(pMemoryRanges, memoryRangeCount)) {
    Memory& known = memories.at(range.memory);
    if (!known.cache.empty()) std::ranges::copy(known.bytes, cache_of(known));
  }
  return VK_SUCCESS;
}

void vkCmdDispatch(VkCommandBuffer commandBuffer, uint32_t groupCountX, uint32_t groupCountY,
                   uint32_t groupCountZ) {
  const bool wrong = variable("CAMEO_TEST_FAULT") == "wrong";
  REAL(vkCmdDispatch)
  (commandBuffer, groupCountX - (wrong ? groupCountX / 16 : 0), groupCountY, groupCountZ);
}

VkResult vkQueueSubmit(VkQueue queue, uint32_t submitCount, const VkSubmitInfo* pSubmits,
                       VkFence fence) {
  if (variable("CAMEO_TEST_FAULT") == "failing") return VK_ERROR_DEVICE_LOST;
  return REAL(vkQueueSubmit)(queue, submitCount, pSubmits, fence);
}

}  // extern "C"

}  // namespace cameo::test
