// Reads what a model's TFLITE_METADATA says of its input.
#pragma once

#include "kernels/nn/graph.h"
#include "kernels/nn/tflite/basics.h"

namespace cameo::nn {

// Damaged metadata is noted in the result, since the model can run without it.
StatedRange stated_range(const tflite::Model& model);

}  // namespace cameo::nn
