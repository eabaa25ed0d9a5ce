// Reuses buffers, so that a running stream allocates none.
#pragma once

#include <functional>
#include <memory>

#include "kernels/core/frame.h"

namespace cameo {

// A buffer comes back when its last holder drops it, on any thread. It may outlive the recycler.
class Recycler {
 public:
  using Allocate = std::function<BufferPtr(size_t)>;

  explicit Recycler(Allocate allocate);

  // A buffer of exactly this size, with any content.
  BufferPtr take(size_t size);
  // A frame in one such buffer, whose offsets and strides are multiples of `alignment`. It has room
  // to be read as interlaced.
  Frame take_frame(const FrameInfo& info, int alignment);

 private:
  struct Shelf;

  Allocate allocate_;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace cameo
