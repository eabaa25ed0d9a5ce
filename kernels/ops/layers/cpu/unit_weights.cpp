#include "kernels/ops/layers/cpu/unit_weights.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

namespace cameo::cpu {
namespace {

double inverse(double value) { return value != 0 ? 1 / value : 0; }

template <class Float>
double length_of(std::span<const Float> values) {
  return std::sqrt(std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                         [](double value) { return value * value; }));
}

// Every output has an equal say, whatever its own unit.
std::vector<float> scales_of_inputs(std::span<const float> weights, size_t inputs) {
  std::vector<double> squares(inputs);
  for (size_t first = 0; first < weights.size(); first += inputs) {
    const auto row = weights.subspan(first, inputs);
    const double scale = inverse(length_of(row));
    for (size_t i = 0; i < inputs; ++i) squares[i] += row[i] * scale * (row[i] * scale);
  }
  std::vector<float> scales(inputs);
  for (size_t i = 0; i < inputs; ++i) {
    const bool negated = i % 2 == 0 && std::popcount(i) % 2 == 1;
    scales[i] = static_cast<float>(negated ? -std::sqrt(squares[i]) : std::sqrt(squares[i]));
  }
  return scales;
}

}  // namespace

std::optional<UnitWeights> UnitWeights::of(const Conv& conv) {
  const size_t outputs = conv.bias.size();
  const size_t inputs = conv.weights.size() / outputs;
  UnitWeights unit{std::vector<float>(conv.weights.size()), std::vector<float>(outputs),
                   scales_of_inputs(conv.weights, inputs)};
  std::vector<double> inverses(inputs);
  std::ranges::transform(unit.input_scales, inverses.begin(), inverse);
  const auto used = static_cast<double>(inputs - std::ranges::count(inverses, 0.0));
  // One in eighty normally distributed values is under a 64th of their deviation.
  const auto small = static_cast<float>(1 / (64 * std::sqrt(used)));
  std::vector<double> row(inputs);
  for (size_t output = 0; output < outputs; ++output) {
    std::ranges::transform(std::span(conv.weights).subspan(output * inputs, inputs), inverses,
                           row.begin(), std::multiplies());
    const double length = length_of<double>(row);
    if (length == 0) continue;
    unit.lengths[output] = static_cast<float>(length);
    const auto values = std::span(unit.values).subspan(output * inputs, inputs);
    std::ranges::transform(row, values.begin(),
                           [scale = 1 / length](double value) { return value * scale; });
    const auto large =
        std::ranges::count_if(values, [&](float one) { return std::abs(one) >= small; });
    if (!std::isfinite(unit.lengths[output]) || static_cast<double>(large) < 0.75 * used)
      return std::nullopt;
  }
  return unit;
}

}  // namespace cameo::cpu
