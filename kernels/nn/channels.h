// The passes that take a convolution's channels apart.
#pragma once

#include "kernels/nn/graph.h"

namespace cameo::nn {

// Where a 1x1 convolution reads a concatenation with an enlarged part, that part is convolved
// before it is enlarged, and added. It leaves nodes that nothing reads.
void convolve_enlarged_parts_apart(Graph& graph);

// Where a convolution reads each 2x2 pixels as four times the channels, as YOLOX's first does, it
// reads the pixels themselves with twice the window. It leaves nodes that nothing reads.
void fold_space_to_depth(Graph& graph);

// Drops the channels that only weights of zero read, as training with weight decay leaves them.
void prune_channels(Graph& graph);

}  // namespace cameo::nn
