// Colours the people in a frame.
#pragma once

#include <span>
#include <vector>

#include "kernels/vision/matte/masks.h"

namespace cameo::vision {

class Tint {
 public:
  explicit Tint(Backend& backend) : masks_(backend) {}

  // Adds the commands that write `to`, which has the frame's size and format. The colour's alpha,
  // which is above 0, is its strength.
  void draw(const Frame& frame, std::span<const Mask> masks, uint32_t argb, const Frame& to,
            std::vector<Command>& commands) {
    const Grid mask = masks_.stretched(masks, frame.size, commands);
    commands.emplace_back(Blend{to, mask, frame, encode_colour(argb, *to.format, to.colorimetry), 1,
                                (argb >> 24U) / 255.0F});
  }

 private:
  MaskUnion masks_;
};

}  // namespace cameo::vision
