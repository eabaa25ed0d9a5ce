#include "kernels/gpu/allocation.h"

#include <algorithm>
#include <bit>

#include "kernels/core/error.h"
#include "kernels/core/geometry.h"

namespace cameo::vulkan {

// Drivers list their faster types first.
uint32_t memory_type(const Device& device, uint32_t allowed, VkMemoryPropertyFlags needed,
                     VkMemoryPropertyFlags wanted) {
  for (const VkMemoryPropertyFlags flags : {needed | wanted, needed}) {
    if (const uint32_t types = allowed & device.types_with(flags); types != 0)
      return std::countr_zero(types);
  }
  throw Error(Fault::device, "The Vulkan device ", device.name(),
              " has no suitable type of memory. Update its driver, or set backend=cpu.");
}

uint32_t host_memory_type(const Device& device, uint32_t allowed) {
  constexpr VkMemoryPropertyFlags kCached =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  if ((allowed & device.types_with(kCached)) != 0)
    return memory_type(device, allowed, kCached, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  return memory_type(device, allowed,
                     VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 0);
}

Allocation::Allocation(const Device& device, size_t size, VkExternalMemoryHandleTypeFlags external)
    : device_(device.get()) {
  const VkExternalMemoryBufferCreateInfo sharing{
      VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr, external};
  // Shaders read whole words.
  buffer_ = {device_, vkCreateBuffer,
             VkBufferCreateInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .pNext = external != 0 ? &sharing : nullptr,
                                .size = round_up(std::max<size_t>(size, 1), sizeof(uint32_t)),
                                .usage = kUsage},
             "create a buffer"};
}

Allocation::Allocation(const Device& device, size_t size, Place place)
    : Allocation(device, size, VkExternalMemoryHandleTypeFlags{0}) {
  const VkMemoryRequirements needs = requirements();
  const uint32_t type = place == Place::device ? memory_type(device, needs.memoryTypeBits, 0,
                                                             VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
                                               : host_memory_type(device, needs.memoryTypeBits);
  bind({device_, vkAllocateMemory,
        VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type},
        text("allocate ", size, " bytes").c_str()});
  if (place == Place::host)
    host_ = std::make_unique<HostMapping>(device_, memory_.get(), size,
                                          device.memory().memoryTypes[type].propertyFlags);
}

VkMemoryRequirements Allocation::requirements() const {
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device_, get(), &needs);
  return needs;
}

void Allocation::bind(Memory memory) {
  memory_ = std::move(memory);
  check(vkBindBufferMemory(device_, get(), memory_.get(), 0), "bind memory");
}

}  // namespace cameo::vulkan
