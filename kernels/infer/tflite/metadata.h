// Reads what a model's TFLITE_METADATA says of its input.
#pragma once

#include "kernels/infer/graph.h"
#include "kernels/infer/tflite/basics.h"

namespace cameo::infer {

// Damaged metadata is noted in the result, since the model can run without it.
StatedRange stated_range(const tflite::Model& model);

}  // namespace cameo::infer
