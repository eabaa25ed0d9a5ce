// The pass that takes channel shuffles out of a graph.
#pragma once

#include "kernels/nn/graph.h"

namespace cameo::nn {

// A convolution of shuffled channels takes them in the order that they were made in, with its
// weights shuffled instead. All the slices and concatenations on the way become one, and channels
// that only pass through a block stay where they are. It leaves nodes that nothing reads.
void fold_shuffles(Graph& graph);

}  // namespace cameo::nn
