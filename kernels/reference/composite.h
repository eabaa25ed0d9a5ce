// The definition of the composite commands.
#pragma once

#include "kernels/core/commands/composite.h"

namespace cameo::reference {

void run(const Shrink& shrink);
void run(const Blur& blur);
void run(const Blend& blend);

}  // namespace cameo::reference
