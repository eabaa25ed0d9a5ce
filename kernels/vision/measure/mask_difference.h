// Says how a mask differs from the one that the CPU computes.
#pragma once

#include "kernels/core/frame.h"
#include "kernels/vision/measure/finding.h"

namespace cameo::vision {

// Gives verdicts on mask-offset and mask-mismatch. The grids have one size, and shares may differ
// by `tolerance`.
Verdicts compare_masks(const Grid& actual, const Grid& expected, double tolerance,
                       const std::string& device, const std::string& driver);

}  // namespace cameo::vision
