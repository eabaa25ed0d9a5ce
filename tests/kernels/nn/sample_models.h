// Small, valid models for tests to damage.
#pragma once

#include "tests/kernels/nn/model_file.h"

namespace cameo::test {

// The tensors and the operators of sparse_conv().
inline constexpr int kStored = 1;
inline constexpr int kBias = 2;
inline constexpr int kWeights = 3;
inline constexpr int kResult = 4;
inline constexpr int kDensify = 0;
inline constexpr int kConv = 1;

ModelFile sparse_conv();
// Between them, these two have every operator.
ModelFile every_operator();
ModelFile converted_operators();

}  // namespace cameo::test
