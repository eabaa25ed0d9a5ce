#include "kernels/gpu/shared_bytes.h"

#include <cstring>

namespace cameo::vulkan {

// No shader writes these buffers, so mapping one neither waits nor crosses the bus.
BufferPtr SharedBytes::buffer_with(std::span<const std::byte> bytes, Gpu& gpu) {
  const std::lock_guard lock(mutex_);
  std::erase_if(buffers_, [](const auto& known) { return known.expired(); });
  for (const auto& known : buffers_) {
    BufferPtr buffer = known.lock();
    if (buffer && buffer->size() == bytes.size() &&
        std::memcmp(buffer->map(Access::read), bytes.data(), bytes.size()) == 0) {
      return buffer;
    }
  }
  BufferPtr buffer = gpu.allocate(bytes.size());
  std::memcpy(buffer->map(Access::write), bytes.data(), bytes.size());
  buffers_.push_back(buffer);
  return buffer;
}

size_t SharedBytes::size() {
  const std::lock_guard lock(mutex_);
  size_t total = 0;
  for (const auto& known : buffers_) {
    if (const BufferPtr buffer = known.lock()) total += buffer->size();
  }
  return total;
}

}  // namespace cameo::vulkan
