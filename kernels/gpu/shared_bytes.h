// Keeps one copy of equal constants on a device.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "kernels/core/device.h"

namespace cameo::vulkan {

// Any thread may use it. It keeps no buffer alive.
class SharedBytes {
 public:
  // A buffer of `gpu`, which nobody may write.
  BufferPtr buffer_with(std::span<const std::byte> bytes, Gpu& gpu);
  // Of all buffers that are in use.
  size_t size();

 private:
  std::mutex mutex_;  // Taken before a buffer's and the device's.
  std::vector<std::weak_ptr<Buffer>> buffers_;
};

}  // namespace cameo::vulkan
