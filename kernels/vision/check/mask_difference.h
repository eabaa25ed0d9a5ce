// Says how a mask differs from the one that the CPU computes.
#pragma once

#include "kernels/vision/check/finding.h"
#include "kernels/vision/common/mask_network.h"

namespace cameo::vision {

class Recomputer {
 public:
  explicit Recomputer(Backend& backend) : backend_(backend), pyramids_(backend) {}

  // Returns what `inference.output` should hold.
  Grid recompute(const Inference& inference);

 private:
  Backend& backend_;
  PyramidMaker pyramids_;
  std::vector<MaskNetwork> networks_;  // The latest few.
};

// Gives verdicts on mask-offset and mask-mismatch. The grids have one size, and alphas may differ
// by `tolerance`.
Verdicts compare_masks(const Grid& actual, const Grid& expected, double tolerance,
                       const std::string& device, const std::string& driver);

}  // namespace cameo::vision
