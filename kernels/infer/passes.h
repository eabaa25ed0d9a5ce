// Rewrites of a Graph that keep its outputs and save work.
#pragma once

#include <string>
#include <vector>

#include "kernels/infer/graph.h"

namespace cameo::infer {

// Keeps the named outputs alone, in the given order.
void select_outputs(Graph& graph, const std::vector<std::string>& names);

// Drops what no output needs, folds padding, and fuses neighbouring nodes.
void optimise(Graph& graph);

}  // namespace cameo::infer
