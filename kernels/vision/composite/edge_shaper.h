// Chokes and feathers a matte.
#pragma once

#include <array>

#include "kernels/vision/composite/mattes.h"

namespace cameo::vision {

class EdgeShaper {
 public:
  explicit EdgeShaper(Backend& backend) : memory_{MatteMemory(backend), MatteMemory(backend)} {}

  // Moves the outline inward by `choke` rows, or outward if that is negative, and then spreads it
  // over `feather` rows to each side. The result lasts until the next call.
  Matte shape(const Matte& matte, const FrameInfo& frame, double choke, double feather,
              std::vector<Command>& commands);

 private:
  std::array<MatteMemory, 2> memory_;
};

}  // namespace cameo::vision
