// Chooses the tensors that a CPU makes a few rows at a time, so that they never leave its cache.
#pragma once

#include "kernels/infer/lowering.h"

namespace cameo::infer {

// Sets Tensor::streamed, on tensors of at least `least_bytes`. Call it before plan_arena().
void choose_streamed(Lowered& network, size_t least_bytes = size_t{128} << 10U);

}  // namespace cameo::infer
