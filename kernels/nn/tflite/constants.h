// Decodes the constants of a TFLite file.
#pragma once

#include <span>

#include "kernels/nn/tflite/basics.h"

namespace cameo::nn {

inline bool is_quantised(const tflite::Tensor& tensor) {
  const auto type = static_cast<Type>(tensor.type());
  return type != Type::float32 && type != Type::float16 && tensor.quantisation() != nullptr &&
         count_of(tensor.quantisation()->scales()) > 0;
}

// FlatBuffers' verifier lets these numbers be unaligned.
int64_t zero_point_of(const tflite::Quantisation& quantisation, size_t index);

// The `count` real values that the bytes stand for: widened, made dense and dequantised.
std::vector<float> decode_floats(const tflite::Tensor& tensor, std::span<const uint8_t> bytes,
                                 const Dimensions& dimensions, size_t count);

// Decodes an int32 or int64 tensor. Larger values are clamped.
std::vector<int> decode_integers(const tflite::Tensor& tensor, std::span<const uint8_t> bytes);

}  // namespace cameo::nn
