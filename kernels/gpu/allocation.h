// A VkBuffer with memory of its own, or with somebody else's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/gpu/device.h"

namespace cameo::vulkan {

using Memory = Handle<VkDeviceMemory, vkFreeMemory>;

// The first allowed type that has the `needed` properties, with the `wanted` ones if possible.
uint32_t memory_type(const Device& device, uint32_t allowed, VkMemoryPropertyFlags needed,
                     VkMemoryPropertyFlags wanted);

class Allocation {
 public:
  enum class Place {
    device,  // The fastest for shaders; not mapped.
    host,    // Mapped and coherent, and cached where the device offers that.
  };

  static constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                               VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                               VK_BUFFER_USAGE_TRANSFER_DST_BIT;

  Allocation() = default;
  Allocation(const Device& device, size_t size, Place place);

  // Makes a buffer for external memory of one type, which the caller then binds.
  Allocation(const Device& device, size_t size, VkExternalMemoryHandleTypeFlags external);
  VkMemoryRequirements requirements() const;
  void bind(Memory memory);

  explicit operator bool() const { return get() != VK_NULL_HANDLE; }
  VkBuffer get() const { return buffer_.get(); }
  uint8_t* mapped() const { return mapped_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  Memory memory_;
  Handle<VkBuffer, vkDestroyBuffer> buffer_;
  uint8_t* mapped_ = nullptr;
};

}  // namespace cameo::vulkan
