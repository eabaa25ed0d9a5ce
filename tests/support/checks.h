// Assertions that say where and how a result is wrong.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <limits>
#include <span>
#include <string>

#include "kernels/core/error.h"

namespace cameo::test {

inline constexpr float kEpsilon = std::numeric_limits<float>::epsilon();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// A value may be off by `absolute` plus `relative` times its own size.
struct Tolerance {
  float absolute = 0;
  float relative = 0;
};

// NaN matches only NaN.
testing::AssertionResult agree(std::span<const float> actual, std::span<const float> expected,
                               Tolerance tolerance = {});

testing::AssertionResult same_bytes(std::span<const uint8_t> actual,
                                    std::span<const uint8_t> expected);

float largest_magnitude(std::span<const float> values);

// Whether the action throws an Error of this class, with all of the phrases in its message.
testing::AssertionResult refuses(const std::function<void()>& action, Fault fault,
                                 std::initializer_list<std::string> phrases = {});

}  // namespace cameo::test
