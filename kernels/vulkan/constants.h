// What the shaders of a network read besides its tensors.
#pragma once

#include <vector>

#include "kernels/vulkan/recorder.h"
#include "kernels/vulkan/schedule.h"

namespace cameo::vulkan {

// A range for each layer, all of one buffer, which networks with equal constants share. `plan` has
// the weights that the schedule lacks. Throws if one is too large for the schedule's precision.
std::vector<Range> upload_constants(Device& device, const Plan& plan, const Schedule& schedule);

}  // namespace cameo::vulkan
