// Groups a plan's layers into dispatches.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/core/plan.h"

namespace cameo::vulkan {

// What a layer's shader does for a partner. The order is shared with shaders/tensor.glsl.
enum class Fusion {
  none,
  pair,     // A 1x1 convolution of few pixels makes its own input, in shared memory.
  resize,   // The epilogue interpolates its residual.
  scatter,  // The epilogue stores where a Copy would put the result.
};

// Of the tensor between a pair, as in shaders/pair.comp.
inline constexpr int kMostMiddleQuads = 256;

// A Copy as its source sees it. All distances are floats of the target.
struct Scatter {
  static constexpr int kNowhere = -1;

  int row_step = 0;
  int column_step = 0;
  std::vector<int> places;  // Of each float of the first pixel.
};

// Of two fused layers, the later is the only reader of the earlier one's result.
struct Step {
  size_t layer = 0;
  size_t partner = layer;
  Fusion fusion = Fusion::none;
  Scatter scatter;

  size_t first() const { return std::min(layer, partner); }
  size_t last() const { return std::max(layer, partner); }
};

// Each step stands where its last layer stood, so the first one's inputs must live until then.
std::vector<Step> fuse(const Plan& plan);

// Whether its shader ends in the epilogue of shaders/tensor.glsl.
bool has_epilogue(const Layer& layer);

}  // namespace cameo::vulkan
