// A frame with itself at smaller sizes, so that work on a small picture need not read the frame.
#pragma once

#include <vector>

#include "kernels/core/buffer_pool.h"
#include "kernels/ops/backend.h"
#include "kernels/ops/matte/commands.h"

namespace cameo::vision {

struct Pyramid : Frame {
  Pyramid(Frame frame) : Frame(std::move(frame)) {}

  // Returns the coarsest level whose samples cover no more pixels than this, or else the frame.
  const Frame& level_within(double pixels) const;
  // Returns the level from which a SampleArea makes an upright picture of this size.
  const Frame& level_for(const Crop& crop, Size size) const;

  // The finest comes first. Each has the frame's size and codes, in a reduced_format().
  std::vector<Frame> levels;
};

class PyramidMaker {
 public:
  explicit PyramidMaker(Backend& backend) : memory_(backend.allocator()) {}

  // Adds the commands that make the levels, unless they are there. A small frame gets none, and
  // neither does an interlaced one, whose fields must stay apart.
  Pyramid complete(Pyramid pyramid, std::vector<Command>& commands);

 private:
  BufferPool memory_;
};

}  // namespace cameo::vision
