// Records the layers of a network as dispatches.
#pragma once

#include <vector>

#include "kernels/gpu/recorder.h"
#include "kernels/ops/layers/plan.h"

namespace cameo::vulkan {

// One dispatch. It runs the shader of `layer`, which also does the work of a fused partner.
struct Step {
  size_t layer = 0;
  size_t partner = layer;
  Fusion fusion = Fusion::none;
  Scatter scatter;

  size_t first() const { return std::min(layer, partner); }
  size_t last() const { return std::max(layer, partner); }
};

// A plan with its memory on a device.
struct DevicePlan {
  Plan plan;  // Without its weights.
  std::vector<Step> steps;
  bool half_weights = false;
  BufferPtr arena;
  // What each layer reads besides its tensors. Networks with equal constants use one buffer.
  std::vector<Range> constants;
};

// Fills `to.constants` with the weights of `plan`. Throws if one is too large for fp16.
void upload_constants(Device& device, const Plan& plan, DevicePlan& to);

void record(Recorder& recorder, const DevicePlan& network, const Step& step);

}  // namespace cameo::vulkan
