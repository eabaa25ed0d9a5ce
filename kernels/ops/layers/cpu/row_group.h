// Runs a layer together with the line-buffered ones that feed it, a few rows at a time.
#pragma once

#include <span>
#include <vector>

#include "kernels/ops/layers/cpu/kernels.h"

namespace cameo::cpu {

BoundLayer bind(const Plan& plan, const Layer& layer, float* arena);

// A line-buffered tensor lives in a ring of rows. Each thread takes a range of the last layer's
// rows, and has rings of its own.
class RowGroup {
 public:
  // `producers` has the layer that writes each tensor.
  RowGroup(const Plan& plan, int last_layer, std::span<const int> producers, float* arena);

  // If `seconds` is not empty, it adds there the first thread's time for each line-buffered layer.
  void run(Workspace& workspace, std::span<double> seconds) const;

 private:
  struct Rows {
    int begin, end;
  };

  struct Member {
    int index;  // In the plan.
    BoundLayer layer;
    RowKernel kernel;
    int band = 1;                            // The rows that it makes at once.
    std::vector<Rows> reads;                 // Of its input, for each band.
    std::array<int, 3> sources{-1, -1, -1};  // The members that make Wiring::reads().
    size_t ring = 0;                         // Where its rows lie in a thread's memory,
    size_t setup = 0;                        // and where its set-up lies in the shared memory.

    Rows needs(size_t role, int row) const;
  };

  class Worker;

  int add_member(const Plan& plan, int index, std::span<const int> producers, float* arena);
  void size_rings(Member& reader);

  std::vector<Member> members_;  // The last layer is the last one.
  size_t scratch_floats_ = 0;
  size_t ring_floats_ = 0;
  size_t setup_floats_ = 0;
  size_t row_cost_ = 0;
};

}  // namespace cameo::cpu
