// The CPU's kernels. Each function chooses the best instruction set when it is called.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>

#include "kernels/core/commands/frames.h"
#include "kernels/core/plan.h"
#include "kernels/cpu/workspace.h"

namespace cameo::cpu {

// The one that these kernels run on now.
std::string active_instruction_set();

// A tensor at its address. `data` is null for one that a layer does not have.
struct View : Tensor {
  float* data = nullptr;

  float* pixel(int index) const { return data + static_cast<size_t>(index) * pitch; }
  float* row(int y) const { return pixel(y * width); }
};

// Only Elementwise takes Activation::logistic.
struct BoundLayer {
  View input, operand, residual, output;
  Activation before = Activation::none;
  Activation after = Activation::none;
  Bounds before_bounds, after_bounds;
};

// How many items of this cost, in multiply-adds, are worth handing to another thread.
inline int grain_for(size_t cost) {
  constexpr size_t kLeastWork = 1 << 15;
  return static_cast<int>(divide_up(kLeastWork, std::max<size_t>(cost, 1)));
}

// A layer with its weights packed for one instruction set.
using Step = std::function<void(Workspace&)>;

Step prepare(const BoundLayer& layer, const Conv& conv);
Step prepare(const BoundLayer& layer, const Depthwise& conv);
Step prepare(const BoundLayer& layer, const Elementwise& op);
Step prepare(const BoundLayer& layer, const Resize& resize);
Step prepare(const BoundLayer& layer, const Pool& pool);
Step prepare(const BoundLayer& layer, const Mean& op);
Step prepare(const BoundLayer& layer, const Map& map);
Step prepare(const BoundLayer& layer, const Softmax& op);
Step prepare(const BoundLayer& layer, const ArgMax& op);

void run(const Sample& sample, Workspace& workspace);
void run(const SampleRegion& sample, Workspace& workspace);
void run(const Draw& draw, Workspace& workspace);

}  // namespace cameo::cpu
