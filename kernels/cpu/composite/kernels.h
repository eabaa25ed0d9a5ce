// The CPU's composite kernels.
#pragma once

#include "kernels/core/commands/composite.h"
#include "kernels/cpu/kernels.h"

namespace cameo::cpu {

void run(const Shrink& shrink, Workspace& workspace);
void run(const Blur& blur, Workspace& workspace);
void run(const Blend& blend, Workspace& workspace);

}  // namespace cameo::cpu
