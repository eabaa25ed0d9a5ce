#include "kernels/ops/layers/plan.h"

namespace cameo {

std::optional<Scatter> Scatter::of(const Copy& copy, const Tensor& from) {
  Scatter scatter{.places = std::vector(from.pitch, kNowhere)};
  int rows = 1;
  int columns = 1;
  // Where the values of the first pixel come from, and where they go.
  std::vector<std::pair<int, int>> moves{{copy.from_offset, copy.to_offset}};
  for (int axis = 0; axis < Copy::kRank; ++axis) {
    const int extent = copy.extent[axis];
    const int stride = copy.from_stride[axis];
    if (rows == 1 && extent == from.height && stride == from.width * from.pitch) {
      rows = extent;
      scatter.row_step = copy.to_stride[axis];
    } else if (columns == 1 && extent == from.width && stride == from.pitch) {
      columns = extent;
      scatter.column_step = copy.to_stride[axis];
    } else {
      const size_t count = moves.size();
      if (count * extent > scatter.places.size()) return std::nullopt;
      for (size_t i = count; i < count * extent; ++i) {
        const auto [source, target] = moves[i - count];
        moves.emplace_back(source + stride, target + copy.to_stride[axis]);
      }
    }
  }
  if (rows != from.height || columns != from.width) return std::nullopt;
  for (const auto& [source, target] : moves) {
    if (source < 0 || source >= from.pitch || target < 0 || scatter.places[source] != kNowhere) {
      return std::nullopt;
    }
    scatter.places[source] = target;
  }
  return scatter;
}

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
  constexpr std::array kNames{"conv", "depthwise", "elementwise", "pool", "mean", "resize",
                              "map",  "softmax",   "argmax",      "copy", "clear"};
  static_assert(kNames.size() == std::variant_size_v<decltype(layer.op)>);
  return kNames[layer.op.index()];
}

}  // namespace cameo
