// Reads TFLite files for model.h, which gives the contract.
#pragma once

#include "kernels/nn/model.h"

namespace cameo::nn {

// `start` has at least a file's first eight bytes.
bool is_tflite(std::string_view start);
Graph parse_tflite(std::span<const uint8_t> bytes, const std::string& origin, const Limits& limits);
Contents parse_tflite_contents(std::span<const uint8_t> bytes, const std::string& origin);

}  // namespace cameo::nn
