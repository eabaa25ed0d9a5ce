// Turns a Graph into the layers and tensors that a back end runs.
#pragma once

#include <vector>

#include "kernels/infer/graph.h"

namespace cameo::infer {

struct Constant {
  int tensor;
  std::vector<float> values;  // Without spare floats.
};

struct Lowered {
  Plan plan;
  int input = kNoTensor;
  std::vector<int> outputs;  // Their pitch is their channel count.
  std::vector<Constant> constants;
};

// Leaves the offsets and the arena's size to plan_arena().
Lowered lower(Graph graph);

}  // namespace cameo::infer
