// Colours the people in a frame.
#pragma once

#include <span>
#include <vector>

#include "kernels/vision/composite/mattes.h"

namespace cameo::vision {

class Tint {
 public:
  explicit Tint(Backend& backend) : masks_(backend), matte_(backend) {}

  // Adds the commands that write `to`, which has the frame's size and format. The colour's alpha is
  // its strength.
  void draw(const Frame& frame, std::span<const Mask> masks, uint32_t argb, Frame to,
            std::vector<Command>& commands);

 private:
  MaskUnion masks_;
  MatteMemory matte_;
};

}  // namespace cameo::vision
