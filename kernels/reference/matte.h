// The definition of the matte commands.
#pragma once

#include "kernels/core/commands/matte.h"

namespace cameo::reference {

void run(const JoinMask& join);

}  // namespace cameo::reference
