// Blurs or pixelates a picture at a fraction of its size.
#pragma once

#include <optional>
#include <vector>

#include "kernels/ops/composite/commands.h"
#include "kernels/vision/common/masks.h"
#include "kernels/vision/common/pyramid.h"

namespace cameo::vision {

// Lengths are in rows of the picture, and are the same across on the screen. The people's colours
// are left out. The cells are ready once the commands have run, and last until the next call.
class Reduction {
 public:
  explicit Reduction(Backend& backend) : backend_(backend) {}

  LowResPlane blurred(const Pyramid& picture, const std::optional<Alphas>& people, double sigma,
                      std::vector<Command>& commands);
  LowResPlane pixelated(const Pyramid& picture, const std::optional<Alphas>& people, double block,
                        std::vector<Command>& commands);

 private:
  LowResPlane downsampled(const Pyramid& picture, const std::optional<Alphas>& people, Size cell,
                          std::vector<Command>& commands);
  BufferPtr scratch_for(const LowResPlane& cells);

  Backend& backend_;
  WorkingMemory cells_, scratch_;
};

}  // namespace cameo::vision
