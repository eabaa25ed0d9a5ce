// Places a plan's tensors in one arena, for any back end. Tensors whose live ranges do not meet use
// the same memory.
#pragma once

#include "kernels/ops/layers/plan.h"

namespace cameo::nn {

// Sets each tensor's type and offset, and the arena's size. Inputs, states and constants keep their
// places for ever, and outputs from the end of one run to the start of the next.
void plan_memory(Plan& plan, const PlanOptions& options);

}  // namespace cameo::nn
