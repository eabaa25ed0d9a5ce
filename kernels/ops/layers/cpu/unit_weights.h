// The weights of a 1x1 convolution, with the sizes of their rows and columns taken out.
#pragma once

#include <optional>
#include <vector>

#include "kernels/ops/layers/plan.h"

namespace cameo::cpu {

// The weight of input i for output c is lengths[c] * values[c][i] * input_scales[i]. So a scaled
// input is as large as its effect, whatever unit the model has given it.
struct UnitWeights {
  // Returns nothing if an output hardly reads a quarter of the inputs. Those could be far larger
  // than the ones that it does read, and their rounding would reach it.
  static std::optional<UnitWeights> of(const Conv& conv);

  std::vector<float> values;  // Each output's have a length of 1, unless they are all zero.
  std::vector<float> lengths;
  // Their signs are mixed, so that the products of neighbouring inputs cancel, even after a ReLU.
  std::vector<float> input_scales;
};

}  // namespace cameo::cpu
