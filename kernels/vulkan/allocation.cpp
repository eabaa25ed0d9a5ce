#include "kernels/vulkan/allocation.h"

#include "kernels/core/error.h"

namespace cameo::vulkan {
namespace {

// Drivers list their faster types first.
uint32_t memory_type(const Device& device, uint32_t allowed, VkMemoryPropertyFlags needed,
                     VkMemoryPropertyFlags wanted) {
  const VkPhysicalDeviceMemoryProperties& memory = device.memory();
  for (const VkMemoryPropertyFlags flags : {needed | wanted, needed}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1U) != 0 &&
          (memory.memoryTypes[type].propertyFlags & flags) == flags) {
        return type;
      }
    }
  }
  throw Error(Fault::device, "The Vulkan device ", device.name(),
              " has no suitable type of memory. Update its driver, or set backend=cpu.");
}

}  // namespace

Allocation::Allocation(const Device& device, size_t size, Place place) {
  // Shaders read whole words.
  const VkDeviceSize bytes = round_up(std::max<size_t>(size, 1), sizeof(uint32_t));
  buffer_ = {device.get(), vkCreateBuffer,
             VkBufferCreateInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = bytes,
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_DST_BIT},
             "create a buffer"};
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device.get(), get(), &needs);
  const uint32_t type =
      place == Place::device
          ? memory_type(device, needs.memoryTypeBits, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
          : memory_type(device, needs.memoryTypeBits,
                        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                        VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  memory_ = {
      device.get(), vkAllocateMemory,
      VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type},
      text("allocate ", size, " bytes").c_str()};
  check(vkBindBufferMemory(device.get(), get(), memory_.get(), 0), "bind memory");
  if (place == Place::host) {
    void* data = nullptr;
    check(vkMapMemory(device.get(), memory_.get(), 0, VK_WHOLE_SIZE, 0, &data), "map memory");
    mapped_ = static_cast<uint8_t*>(data);
  }
}

}  // namespace cameo::vulkan
