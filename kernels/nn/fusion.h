// Decides which layers run together with their readers. This is the one list of such fusions; a
// back end only says which kinds it has.
#pragma once

#include "kernels/ops/layers/plan.h"

namespace cameo::nn {

// Sets each tensor's `fusion` and `stored`. Call it before plan_memory().
void fuse(Plan& plan, const PlanOptions& options);

}  // namespace cameo::nn
