// A VkBuffer with memory of its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vulkan/device.h"

namespace cameo::vulkan {

class Allocation {
 public:
  enum class Place {
    device,  // The fastest for shaders; not mapped.
    host,    // Mapped and coherent, and cached where the device offers that.
  };

  Allocation() = default;
  Allocation(const Device& device, size_t size, Place place);

  explicit operator bool() const { return get() != VK_NULL_HANDLE; }
  VkBuffer get() const { return buffer_.get(); }
  uint8_t* mapped() const { return mapped_; }

 private:
  Handle<VkDeviceMemory, vkFreeMemory> memory_;
  Handle<VkBuffer, vkDestroyBuffer> buffer_;
  uint8_t* mapped_ = nullptr;
};

}  // namespace cameo::vulkan
