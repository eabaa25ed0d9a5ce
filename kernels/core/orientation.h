// Describes how a stored picture is turned and mirrored.
#pragma once

#include "kernels/core/geometry.h"

namespace cameo {

// Leads from the upright picture to the stored one: first the axes are swapped, and then the
// stored picture's own axes are reversed.
struct Orientation {
  bool transposed = false;
  bool reversed_x = false;
  bool reversed_y = false;

  // Returns the upright size of a stored picture, and the other way round.
  Size turn(Size size) const { return transposed ? Size{size.height, size.width} : size; }

  // From pixels of the upright picture, whose size is turn(stored), to those of the stored one.
  Affine to_stored(Size stored) const {
    const Affine swap = transposed ? Affine{0, 1, 0, 1, 0, 0} : Affine{};
    return swap.then({.xx = reversed_x ? -1.0 : 1.0,
                      .x0 = reversed_x ? stored.width : 0.0,
                      .yy = reversed_y ? -1.0 : 1.0,
                      .y0 = reversed_y ? stored.height : 0.0});
  }

  Orientation inverse() const {
    return transposed ? Orientation{true, reversed_y, reversed_x} : *this;
  }

  // How the picture lies once `next` has turned the stored one further.
  Orientation then(const Orientation& next) const {
    return {transposed != next.transposed,
            (next.transposed ? reversed_y : reversed_x) != next.reversed_x,
            (next.transposed ? reversed_x : reversed_y) != next.reversed_y};
  }

  bool operator==(const Orientation&) const = default;
};

}  // namespace cameo
