// A rectangle of a stored frame, as a frame of its own.
#pragma once

#include "kernels/core/frame.h"

namespace cameo {

// At an odd column or row, chroma starts with the sample that covers the first pixel, as it does
// after videocrop.
struct Viewport {
  int x = 0;
  int y = 0;
  Size size;

  // Returns whether it can be had by moving the start of each plane. That fails inside a group of
  // packed pixels, and where rows of 4:2:0 chroma would change fields.
  bool is_direct(const FrameInfo& stored) const;
  // Returns the rectangle without a copy. It must be direct.
  Frame view(const Frame& stored) const;
  // Copies any rectangle on the host. `stored` needs only the rows of a progressive frame, and no
  // alignment.
  void copy(const Frame& stored, const Frame& to) const;
};

}  // namespace cameo
