#include "tools/command/diagnosis/difference.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/error.h"

namespace cameo::command {
namespace {

constexpr int kReach = 2;

// The mean error away from the edges, if `actual` had been moved by (dx, dy).
double error_at(const Result& actual, const Result& expected, int dx, int dy) {
  const Shape shape = expected.shape;
  const ptrdiff_t shift = (ptrdiff_t{dy} * shape.width + dx) * shape.channels;
  double sum = 0;
  size_t count = 0;
  for (int y = std::max(dy, 0); y < shape.height + std::min(dy, 0); ++y) {
    const ptrdiff_t row = ptrdiff_t{y} * shape.width;
    for (ptrdiff_t i = (row + std::max(dx, 0)) * shape.channels;
         i < (row + shape.width + std::min(dx, 0)) * shape.channels; ++i, ++count) {
      sum += std::abs(actual.values[i] - expected.values[i - shift]);
    }
  }
  return count > 0 ? sum / static_cast<double>(count) : INFINITY;
}

void find_offset(const Result& actual, const Result& expected, Difference& difference) {
  constexpr double kMuchSmaller = 0.2;
  double least = kMuchSmaller * error_at(actual, expected, 0, 0);
  for (int dy = -kReach; dy <= kReach; ++dy) {
    for (int dx = -kReach; dx <= kReach; ++dx) {
      if (const double error = error_at(actual, expected, dx, dy); error < least) {
        least = error;
        difference.dx = dx;
        difference.dy = dy;
      }
    }
  }
}

}  // namespace

std::optional<Difference> compare(const Result& actual, const Result& expected) {
  require(actual.shape == expected.shape && actual.values.size() == expected.values.size(),
          "two results have different shapes");
  Difference difference{expected.name};
  double sum = 0;
  for (size_t i = 0; i < expected.values.size(); ++i) {
    const float value = actual.values[i];
    const float error = value - expected.values[i];
    if (std::abs(error) <= expected.tolerance || !std::isfinite(expected.values[i])) continue;
    if (difference.count++ == 0) {
      const size_t pixel = i / expected.shape.channels;
      difference.row = static_cast<int>(pixel / expected.shape.width);
      difference.column = static_cast<int>(pixel % expected.shape.width);
      difference.channel = static_cast<int>(i % expected.shape.channels);
      difference.actual = value;
      difference.expected = expected.values[i];
    }
    sum += error;
    if (std::isfinite(error)) difference.largest = std::max(difference.largest, std::abs(error));
  }
  if (difference.count == 0) return std::nullopt;

  difference.all_zero = std::ranges::all_of(actual.values, [](float value) { return value == 0; });
  find_offset(actual, expected, difference);
  const double mean = sum / static_cast<double>(difference.count);
  if (difference.count > 1 && std::abs(mean) > 0.9 * difference.largest) difference.bias = mean;
  return difference;
}

std::string Difference::describe() const {
  std::string words = text(where, ": ", count, " values differ, by up to ", largest,
                           ". The first, at row ", row, ", column ", column, ", channel ", channel,
                           ", is ", actual, " and should be ", expected, ".");
  if (all_zero) return words + " The result is all zero.";
  if (dx != 0 || dy != 0) return words + text(" The result is offset by dx=", dx, ", dy=", dy, ".");
  return bias ? words + text(" They are all off by about ", *bias, ".") : words;
}

}  // namespace cameo::command
