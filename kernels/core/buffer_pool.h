// Reuses buffers, so that a running stream allocates none.
#pragma once

#include <memory>

#include "kernels/core/frame.h"

namespace cameo {

// A buffer comes back when its last holder drops it, on any thread. It may outlive the pool.
class BufferPool {
 public:
  explicit BufferPool(Allocator allocate);

  // Returns a buffer of exactly this size, with any content.
  BufferPtr take(size_t size);
  Frame take_frame(const FrameInfo& info, int alignment) {
    return allocate_frame(
        info, [this](size_t size) { return take(size); }, alignment);
  }

 private:
  struct Entries;

  Allocator allocate_;
  std::shared_ptr<Entries> entries_;
};

}  // namespace cameo
