// Keeps one copy of equal constants, such as the weights of a model that several streams run.
#pragma once

#include <map>
#include <mutex>
#include <span>

#include "kernels/core/buffer.h"

namespace cameo {

// Any thread may use it. It keeps no buffer alive.
class SharedBytes {
 public:
  // Returns a buffer with these bytes, from `allocate` unless one is in use. Nobody may write it.
  BufferPtr buffer_with(std::span<const std::byte> bytes, const Allocator& allocate);
  // Returns the bytes of all buffers that are in use.
  size_t size();

 private:
  std::mutex mutex_;  // Taken before a buffer's and a device's.
  std::multimap<size_t, std::weak_ptr<Buffer>> by_size_;
  size_t next_sweep_ = 0;
};

}  // namespace cameo
