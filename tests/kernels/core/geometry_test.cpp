#include "kernels/core/geometry.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace cameo {
namespace {

TEST(Axis, StretchPutsPixelCentresAtOneHalf) {
  for (const int source : {1, 2, 9, 144, kMaxSide}) {
    for (const int target : {1, 3, 18, 1080, kMaxSide - 1}) {
      for (int i = 0; i < target; ++i) {
        const Tap tap = Axis::stretch(source, target).tap(i);
        const double position = std::clamp((i + 0.5) * source / target - 0.5, 0.0, source - 1.0);
        ASSERT_NEAR(tap.first + double{tap.weight}, position, 1e-7) << source << " to " << target;
        ASSERT_EQ(tap.second, tap.first + (tap.weight > 0 ? 1 : 0));
        ASSERT_LT(tap.second, source);
      }
    }
  }
}

TEST(Axis, EqualSizesReadOneSampleEach) {
  for (int i = 0; i < 7; ++i) {
    const Tap tap = Axis::stretch(7, 7).tap(i);
    EXPECT_EQ(tap.first, i);
    EXPECT_EQ(tap.second, i);
  }
}

std::array<double, 6> entries(const Affine& m) { return {m.xx, m.xy, m.x0, m.yx, m.yy, m.y0}; }

TEST(Affine, ThenAppliesItsArgumentLast) {
  const Affine shift{.x0 = 1, .y0 = 2};
  const Affine turn{0, -1, 0, 1, 0, 0};
  EXPECT_EQ(entries(shift.then(turn)), entries({0, -1, -2, 1, 0, 1}));
  EXPECT_EQ(entries(turn.then(shift)), entries({0, -1, 1, 1, 0, 2}));
}

TEST(Affine, InverseUndoes) {
  const Affine m{3, 1, 5, 2, 2, -7};
  EXPECT_EQ(entries(m.then(m.inverse().value())), entries({}));
}

TEST(Affine, FlatAndEndlessTransformsHaveNoInverse) {
  EXPECT_FALSE((Affine{1, 2, 0, 2, 4, 0}.inverse()));
  EXPECT_FALSE(Affine{.x0 = NAN}.inverse());
  EXPECT_FALSE(Affine{.yy = INFINITY}.inverse());
  EXPECT_FALSE(Affine{.xx = 1e30}.inverse());
}

TEST(Affine, RecognisesAStretch) {
  const Size mask{256, 144};
  const Size frame{321, 241};
  const Affine stretch = Affine::stretch(mask, frame);
  EXPECT_TRUE(stretch.stretches(mask, frame));
  EXPECT_FALSE(stretch.stretches(mask, {321, 240}));
  EXPECT_FALSE(stretch.then({.x0 = 0.01}).stretches(mask, frame));
  EXPECT_FALSE(stretch.then({.yx = 0.001}).stretches(mask, frame));
  EXPECT_FALSE(stretch.then({.y0 = NAN}).stretches(mask, frame));
}

}  // namespace
}  // namespace cameo
