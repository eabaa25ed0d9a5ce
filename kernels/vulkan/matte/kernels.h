// Records the matte commands as dispatches.
#pragma once

#include "kernels/core/commands/matte.h"
#include "kernels/vulkan/recorder.h"

namespace cameo::vulkan {

void record(Recorder& recorder, const JoinMask& join);

}  // namespace cameo::vulkan
