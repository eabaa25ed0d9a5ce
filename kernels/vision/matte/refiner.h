// Enlarges masks to the frame's size, along the picture's own edges.
#pragma once

#include <span>
#include <vector>

#include "kernels/vision/matte/masks.h"

namespace cameo::vision {

class Refiner {
 public:
  explicit Refiner(Backend& backend) : backend_(backend), union_(backend) {}

  // The masks' union, once the commands have run. It lasts until the next call. Give an interlaced
  // frame whole: the rows of each field follow the edges of that field alone.
  Matte refine(const Frame& frame, std::span<const Mask> masks, std::vector<Command>& commands);

 private:
  Backend& backend_;
  MaskUnion union_;
  WorkingMemory tiles_, shares_;
};

}  // namespace cameo::vision
