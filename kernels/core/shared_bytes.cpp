#include "kernels/core/shared_bytes.h"

#include <cstring>

namespace cameo {

// Buffers of one size nearly always differ in their first bytes, so no hash is needed. No shader
// writes them, so mapping one neither waits nor crosses the bus.
BufferPtr SharedBytes::buffer_with(std::span<const std::byte> bytes, const Allocator& allocate) {
  const std::lock_guard lock(mutex_);
  if (by_size_.size() >= next_sweep_) {
    std::erase_if(by_size_, [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = 2 * by_size_.size() + 1;
  }
  for (auto [entry, end] = by_size_.equal_range(bytes.size()); entry != end; ++entry) {
    BufferPtr known = entry->second.lock();
    if (known && std::memcmp(known->map(Access::read), bytes.data(), bytes.size()) == 0)
      return known;
  }
  BufferPtr buffer = allocate(bytes.size());
  std::memcpy(buffer->map(Access::write), bytes.data(), bytes.size());
  by_size_.emplace(bytes.size(), buffer);
  return buffer;
}

size_t SharedBytes::size() {
  const std::lock_guard lock(mutex_);
  size_t total = 0;
  for (const auto& [size, buffer] : by_size_) total += buffer.expired() ? 0 : size;
  return total;
}

}  // namespace cameo
