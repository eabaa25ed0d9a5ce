// A VkBuffer with memory of its own, or with somebody else's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/gpu/device.h"
#include "kernels/gpu/host_mapping.h"

namespace cameo::vulkan {

using Memory = Handle<VkDeviceMemory, vkFreeMemory>;

// The first allowed type that has the `needed` properties, with the `wanted` ones if possible.
uint32_t memory_type(const Device& device, uint32_t allowed, VkMemoryPropertyFlags needed,
                     VkMemoryPropertyFlags wanted);

// The allowed type that is best for the host: cached if any is, and then coherent.
uint32_t host_memory_type(const Device& device, uint32_t allowed);

class Allocation {
 public:
  enum class Place {
    device,  // The fastest for shaders; not mapped.
    host,    // Mapped, and cached where the device offers that.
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
  // Returns null unless it is in Place::host.
  HostMapping* host() const { return host_.get(); }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  Memory memory_;
  Handle<VkBuffer, vkDestroyBuffer> buffer_;
  std::unique_ptr<HostMapping> host_;
};

}  // namespace cameo::vulkan
