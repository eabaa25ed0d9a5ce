// Gets a model's bytes, and says what they are if they are no TFLite model.
#pragma once

#include <span>

#include "kernels/core/buffer.h"
#include "kernels/infer/graph.h"
#include "kernels/infer/tflite/basics.h"

namespace cameo::infer {

// Both throw an Error that names the file.
BufferPtr load_model_file(const std::string& path, const Limits& limits);
const tflite::Model& verified(std::span<const uint8_t> bytes, const std::string& origin);

}  // namespace cameo::infer
