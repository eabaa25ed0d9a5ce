// What commands use to check their buffers and to name their inputs.
#pragma once

#include "kernels/core/frame.h"

namespace cameo {

inline size_t mask_bytes(Size size) { return static_cast<size_t>(size.area()) * sizeof(float); }
inline size_t cell_bytes(Size size) { return 4 * mask_bytes(size); }

// Both throw unless the bytes lie inside the buffer.
void check_range(const BufferPtr& buffer, size_t offset, size_t size);
void check_mask(const Grid& mask);

// Is shown each buffer that a command only reads, and may put a copy in its place.
class InputVisitor : Pinned {
 public:
  virtual void operator()(BufferPtr& buffer) const = 0;

  void operator()(Frame& frame) const {
    for (int i = 0; i < frame.format->plane_count(); ++i) (*this)(frame.planes[i].buffer);
  }

 protected:
  ~InputVisitor() = default;
};

}  // namespace cameo
