#include "kernels/core/plan.h"

namespace cameo {

uint64_t Plan::multiply_adds(const Layer& layer) const {
  const uint64_t pixels = tensors[layer.output].pixels();
  if (const auto* conv = std::get_if<Conv>(&layer.op)) return pixels * conv->weights.size();
  if (const auto* conv = std::get_if<Depthwise>(&layer.op)) return pixels * conv->weights.size();
  return 0;
}

size_t Plan::weight_bytes(const Layer& layer, bool input_quads) const {
  const size_t row = tensors[layer.output].pitch * sizeof(float);
  if (const auto* conv = std::get_if<Conv>(&layer.op)) {
    const Tensor& in = tensors[layer.input];
    const size_t inputs = input_quads ? in.pitch : in.channels;
    return (conv->window.taps() * inputs + 1) * row;
  }
  const auto* conv = std::get_if<Depthwise>(&layer.op);
  return conv != nullptr ? (conv->window.taps() + 1) * row : 0;
}

size_t Plan::weight_bytes(bool input_quads) const {
  size_t bytes = 0;
  for (const Layer& layer : layers) bytes += weight_bytes(layer, input_quads);
  return bytes;
}

const char* kind_of(const Layer& layer) {
  constexpr std::array kNames{"conv", "depthwise", "elementwise", "pool",    "mean",  "resize",
                              "copy", "clear",     "map",         "softmax", "argmax"};
  static_assert(kNames.size() == std::variant_size_v<decltype(layer.op)>);
  return kNames[layer.op.index()];
}

}  // namespace cameo
