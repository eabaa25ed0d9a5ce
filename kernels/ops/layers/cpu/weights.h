// Lets the streams of a process share their packed weights.
#pragma once

#include "kernels/core/buffer.h"

namespace cameo::cpu {

// Returns a living buffer from an earlier call that has the same bytes, or else the given one.
// Nobody may write to either afterwards.
BufferPtr share_weights(BufferPtr packed);

}  // namespace cameo::cpu
