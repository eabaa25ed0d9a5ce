// Places tensors in one arena, so that those which never live at the same time share memory.
#pragma once

#include "kernels/infer/lowering.h"

namespace cameo::infer {

// Sets each tensor's offset and the arena's size. The input and the constants are never
// overwritten, and the outputs hold from the end of one run to the start of the next.
void plan_arena(Lowered& network);

}  // namespace cameo::infer
