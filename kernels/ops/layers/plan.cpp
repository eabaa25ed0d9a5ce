#include "kernels/ops/layers/plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cameo {

double activate(Activation activation, Bounds bounds, double x) {
  switch (activation) {
    case Activation::none:
      break;
    case Activation::relu:
      return std::max(x, 0.0);
    case Activation::relu6:
      return std::clamp(x, 0.0, 6.0);
    case Activation::clip:
      return std::clamp<double>(x, bounds.low, bounds.high);
    case Activation::hard_swish:
      return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    case Activation::leaky_relu:
      return x < 0 ? x * bounds.low : x;
    case Activation::swish:
      return x / (1 + std::exp(-x));
    case Activation::logistic:
      return 1 / (1 + std::exp(-x));
  }
  return x;
}

double Map::of(double value, double operand) const {
  switch (function) {
    case Function::tanh:
      return std::tanh(value);
    case Function::prelu:
      return value < 0 ? value * operand : value;
    case Function::divide:
      return value / operand;
    case Function::truncate:
      return std::trunc(value);
    case Function::floor:
      return std::floor(value);
    case Function::round:
      return std::nearbyint(value);
    case Function::floor_divide:
      return std::floor(value / operand);
    case Function::absolute:
      return std::abs(value);
    case Function::sqrt:
      return std::sqrt(value);
    case Function::exp:
      return std::exp(std::min<double>(value, kLargestExponent));
    case Function::log:
      return std::log(std::max<double>(value, std::numeric_limits<float>::min()));
    case Function::erf:
      return std::erf(value);
    case Function::maximum:
      return std::max(value, operand);
    case Function::minimum:
      return std::min(value, operand);
    case Function::greater:
      break;
  }
  return value > operand ? 1 : 0;
}

int Gather::pixel(float number, int pixels) {
  const double place = std::round(number) + (number < -0.5F ? pixels : 0.0);
  return place > 0 ? static_cast<int>(std::min(place, pixels - 1.0)) : 0;
}

bool Copy::places(const Tensor& from) const {
  return from_offset == 0 && extent == std::array{1, 1, from.height, from.width, from.channels} &&
         from_stride == std::array{0, 0, from.width * from.pitch, from.pitch, 1};
}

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
  if (!layer.is<MatMul>()) return 0;
  return pixels * tensors[layer.input].channels * tensors[layer.output].channels;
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
  constexpr std::array kNames{"conv",   "depthwise", "elementwise", "pool",   "mean",
                              "resize", "map",       "softmax",     "argmax", "matmul",
                              "gather", "copy",      "clear"};
  static_assert(kNames.size() == std::variant_size_v<decltype(layer.op)>);
  return kNames[layer.op.index()];
}

}  // namespace cameo
