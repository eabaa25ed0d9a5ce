// Rewrites of a Graph that keep its outputs and save work.
#pragma once

#include "kernels/nn/graph.h"

namespace cameo::nn {

// Drops what no output needs, folds padding, and fuses neighbouring nodes.
void optimise(Graph& graph);

}  // namespace cameo::nn
