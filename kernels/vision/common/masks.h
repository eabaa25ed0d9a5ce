// Brings any number of masks, anywhere in a frame, into one.
#pragma once

#include <span>
#include <vector>

#include "kernels/ops/backend.h"

namespace cameo::vision {

// A buffer that only grows. Frames in flight can share it, since submissions run in order.
class WorkingMemory {
 public:
  BufferPtr reserve(Backend& backend, size_t size) {
    if (!buffer_ || buffer_->size() < size) buffer_ = backend.allocate(size);
    return buffer_;
  }
  Allocator allocator(Backend& backend) {
    return [this, &backend](size_t size) { return reserve(backend, size); };
  }

 private:
  BufferPtr buffer_;
};

// Returns a mask of one pixel, which is background.
Grid empty_mask(Backend& backend);

// Returns the frame's size times `scale`, but no finer than the frame.
Size scaled_down(Size frame, double scale);

// Adds the commands that draw the masks' union into `to`, which is stretched over the frame.
// Returns false, and adds none, if no mask has a usable transform.
bool join_masks(std::span<const Mask> masks, Size frame, const Grid& to,
                std::vector<Command>& commands);

class MaskUnion {
 public:
  explicit MaskUnion(Backend& backend) : backend_(backend), nobody_(empty_mask(backend)) {}

  // Returns one mask that is stretched over the frame, once the commands have run. It lasts until
  // the next call.
  Grid stretched(std::span<const Mask> masks, Size frame, std::vector<Command>& commands);

 private:
  Backend& backend_;
  Grid nobody_;
  WorkingMemory joined_;
};

}  // namespace cameo::vision
