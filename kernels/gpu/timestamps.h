// Times work by the GPU's own clock.
#pragma once

#include <functional>
#include <vector>

#include "kernels/gpu/stream.h"

namespace cameo::vulkan {

// Runs `count` steps, which `record` adds, and returns the seconds of each. A queue without
// timestamps gets a submission for each step, which the host times.
std::vector<double> time_steps(Device& device, Stream& stream, size_t count,
                               const std::function<void(Recorder&, size_t step)>& record);

}  // namespace cameo::vulkan
