// The CPU's kernels. Each function chooses the best instruction set when it is called.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>

#include "kernels/core/shared_bytes.h"
#include "kernels/core/workspace.h"
#include "kernels/ops/layers/plan.h"

namespace cameo::cpu {

// A tensor with its address. If the layer has no such tensor, the pitch is 0.
struct View : Tensor {
  float* data = nullptr;
  int rows_held = 1;  // Fewer than its height make a ring.

  bool exists() const { return pitch != 0; }
  size_t row_floats() const { return static_cast<size_t>(width) * pitch; }
  float* row(int y) const { return data + (y < rows_held ? y : y % rows_held) * row_floats(); }
};

// These need more registers than a tile leaves, so only Elementwise takes them.
inline bool needs_own_pass(Activation activation) { return activation > Activation::hard_swish; }

struct BoundLayer {
  View input, operand, residual, output;
  Activation before = Activation::none;
  Activation after = Activation::none;
  Bounds before_bounds, after_bounds;

  // Returns whether each output pixel reads just the input pixel under it.
  bool is_pointwise(const Window& window) const {
    return window == Window{} && input.width == output.width && input.height == output.height;
  }
};

// Rows of a layer's output. They lie one after another, also in every tensor of the same size.
struct Band {
  int begin, end;
  float* scratch;      // The thread's own.
  const float* setup;  // What RowKernel::set_up made.
};

// A layer with its weights packed for one instruction set. A row's result does not depend on its
// band. The views that it is prepared with have no data yet.
struct RowKernel {
  std::function<void(const BoundLayer&, const Band&)> run;
  size_t cost = 1;  // Of a pixel, in multiply-adds.
  size_t scratch_floats = 0;
  // If there are `setup_floats`, it fills them once before the bands.
  std::function<void(const BoundLayer&, float*)> set_up;
  size_t setup_floats = 0;
};

// Returns the process's one copy of these packed weights.
inline BufferPtr share_weights(const BufferPtr& packed) {
  static SharedBytes held;
  return held.buffer_with(std::as_bytes(std::span(packed->map(Access::read), packed->size())),
                          allocate_host);
}

RowKernel prepare(const BoundLayer& layer, const Conv& conv);
// Returns nothing unless it pays to skip the weights that are zero.
std::optional<RowKernel> prepare_sparse(const BoundLayer& layer, const Conv& conv);
// Returns nothing unless it pays to trade multiplications for additions.
std::optional<RowKernel> prepare_winograd(const BoundLayer& layer, const Conv& conv);
RowKernel prepare(const BoundLayer& layer, const Depthwise& op);
RowKernel prepare(const BoundLayer& layer, const Elementwise& op);
RowKernel prepare(const BoundLayer& layer, const Resize& op);
RowKernel prepare(const BoundLayer& layer, const Pool& op);
RowKernel prepare(const BoundLayer& layer, const Map& op);
RowKernel prepare(const BoundLayer& layer, const Softmax& op);
RowKernel prepare(const BoundLayer& layer, const ArgMax& op);
// For one that Copy::places() its input.
RowKernel prepare(const BoundLayer& shape, const Copy& copy);

// These need whole tensors.
void run(const BoundLayer& layer, const Mean& op, Workspace& workspace);
void run(const BoundLayer& layer, const MatMul& op, Workspace& workspace);
void run(const BoundLayer& layer, const Gather& op, Workspace& workspace);
void run(const BoundLayer& layer, const Copy& copy, Workspace& workspace);
void run(const BoundLayer& layer, const Clear& op, Workspace& workspace);

}  // namespace cameo::cpu

// Defines cpu::prepare() for a kind of layer, as a call of `function`.
#define CAMEO_EXPORT_LAYER(Op, function)                                   \
  CAMEO_ENTRY_POINT(                                                       \
      function, RowKernel prepare(const BoundLayer& layer, const Op& op) { \
        return CAMEO_DISPATCH(function)(layer, op);                        \
      })
