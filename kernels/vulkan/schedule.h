// A plan as Vulkan runs it: its dispatches, and where and how each tensor is stored.
#pragma once

#include <vector>

#include "kernels/vulkan/fusion.h"
#include "kernels/vulkan/vulkan.h"

namespace cameo::vulkan {

// A plan does not name its outputs. So a tensor counts as visible from outside, and keeps its place
// and its type, unless the plan itself overwrites it.
enum class Storage {
  single,
  rounded,  // A visible tensor with the values that `half` would give it.
  half,     // In the first half of its place.
  none,     // It lies between two fused layers.
};

struct Schedule {
  // No layer may overwrite a tensor that none writes, such as the input.
  Schedule(const Plan& given, Precision wanted);

  // Without its weights. A tensor that must live longer than was planned has moved to an annex at
  // the arena's end.
  Plan plan;
  std::vector<Step> steps;
  std::vector<Storage> storage;  // Of each tensor.
  Precision precision;
};

}  // namespace cameo::vulkan
