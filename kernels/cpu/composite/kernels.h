// The CPU's composite kernels.
#pragma once

#include "kernels/core/commands/composite.h"
#include "kernels/cpu/kernels.h"

namespace cameo::cpu {

void run(const Enlarge& enlarge, Workspace& workspace);
void run(const ReadKey& key, Workspace& workspace);
void run(const Shrink& shrink, Workspace& workspace);
void run(const Blur& blur, Workspace& workspace);
void run(const Mosaic& mosaic, Workspace& workspace);
void run(const Blend& blend, Workspace& workspace);
void run(const Convert& convert, Workspace& workspace);

}  // namespace cameo::cpu
