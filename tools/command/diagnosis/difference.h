// Says how a result differs from the reference's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/ops/trial.h"

namespace cameo::command {

struct Difference {
  std::string where;  // The result's name.
  size_t count = 0;   // Of values beyond the tolerance, of which the first is at this place:
  int row = 0, column = 0, channel = 0;
  float actual = 0, expected = 0;
  float largest = 0;  // Of the errors that are finite.
  // If the result is the reference's, but moved right and down by this much.
  int dx = 0, dy = 0;
  // If the wrong values are all off by about this much.
  std::optional<float> bias;
  bool all_zero = false;

  std::string describe() const;
};

// Returns nothing if all values are within the tolerance of `expected`.
std::optional<Difference> compare(const Result& actual, const Result& expected);

}  // namespace cameo::command
