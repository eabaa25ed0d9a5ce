#include "kernels/vision/composite/edge_shaper.h"

#include <cmath>
#include <numbers>

namespace cameo::vision {

Matte EdgeShaper::shape(const Matte& matte, const FrameInfo& frame, double choke, double feather,
                        std::vector<Command>& commands) {
  using Kind = FilterMatte::Kind;
  Matte result = matte;
  size_t passes = 0;
  const auto pass = [&](Kind kind, int step_x, int step_y, double steps) {
    const auto reach = static_cast<int>(
        std::lround(std::min<double>(steps * FilterMatte::kStep, FilterMatte::kFarthest)));
    if (reach <= 0) return;
    const Matte to = memory_[passes++ % 2].reserve(matte.size, matte.coarse);
    commands.emplace_back(FilterMatte{result, to, kind, step_x, step_y, reach});
    result = to;
  };
  // Each field stays apart from the other.
  const int rows = frame.interlaced ? 2 : 1;

  // Four lines make an octagon, which is within 9% of a disc.
  const Kind kind = choke > 0 ? Kind::least : Kind::largest;
  const double down = std::abs(choke);
  const double across = down / frame.pixel_aspect;
  const double diagonal =
      std::floor((1 - 1 / std::numbers::sqrt2) * std::min(across, down) / rows + 0.25);
  pass(kind, 1, 0, across - 2 * diagonal * rows);
  pass(kind, 0, rows, down / rows - 2 * diagonal);
  pass(kind, rows, rows, diagonal);
  pass(kind, rows, -rows, diagonal);

  // A mean of means has no corner in its ramp.
  for (int i = 0; i < 2; ++i) {
    pass(Kind::mean, 1, 0, feather / frame.pixel_aspect / 2);
    pass(Kind::mean, 0, rows, feather / rows / 2);
  }
  return result;
}

}  // namespace cameo::vision
