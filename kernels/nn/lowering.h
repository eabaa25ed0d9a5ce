// Turns a Graph into the layers and tensors that a back end runs.
#pragma once

#include "kernels/nn/graph.h"

namespace cameo::nn {

// Nothing is fused yet, and no tensor has its place.
Plan lower(Graph graph);

}  // namespace cameo::nn
