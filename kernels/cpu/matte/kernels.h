// The CPU's matte kernels.
#pragma once

#include "kernels/core/commands/matte.h"
#include "kernels/cpu/kernels.h"

namespace cameo::cpu {

void run(const JoinMask& join, Workspace& workspace);

}  // namespace cameo::cpu
