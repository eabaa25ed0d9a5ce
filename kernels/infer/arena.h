// Places tensors in one arena, so that those which never live at the same time share memory.
#pragma once

#include "kernels/infer/lowering.h"

namespace cameo::infer {

// Sets each tensor's offset and the arena's size. The input and the constants are never
// overwritten, and the outputs hold from the end of one run to the start of the next.
void plan_arena(Lowered& network);

// Gives each tensor memory of its own instead, so that all can be read after a run.
void spread_arena(Lowered& network);

}  // namespace cameo::infer
