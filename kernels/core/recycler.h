// Reuses buffers, so that a running stream allocates none.
#pragma once

#include <memory>

#include "kernels/core/frame.h"

namespace cameo {

// A buffer comes back when its last holder drops it, on any thread. It may outlive the recycler.
class Recycler {
 public:
  explicit Recycler(Allocator allocate);

  // A buffer of exactly this size, with any content.
  BufferPtr take(size_t size);
  Frame take_frame(const FrameInfo& info, int alignment) {
    return allocate_frame(
        info, [this](size_t size) { return take(size); }, alignment);
  }

 private:
  struct Shelf;

  Allocator allocate_;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace cameo
