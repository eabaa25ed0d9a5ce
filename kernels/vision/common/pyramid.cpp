#include "kernels/vision/common/pyramid.h"

#include <algorithm>

#include "kernels/ops/composite/commands.h"

namespace cameo::vision {

const Frame& Pyramid::level_within(double pixels) const {
  const Frame* coarsest = this;
  for (const Frame& level : levels) {
    if (1 << level.format->components[0].shift_x <= pixels) coarsest = &level;
  }
  return *coarsest;
}

const Frame& Pyramid::level_for(const Crop& crop, Size size) const {
  // Fewer would blur the picture, since the footprints cut through the samples.
  constexpr double kLeastSamples = 1.25;
  const Size stored = crop.orientation.turn(size);
  return level_within(
      std::min(1.0 * crop.size.width / stored.width, 1.0 * crop.size.height / stored.height) /
      kLeastSamples);
}

Pyramid PyramidMaker::complete(Pyramid pyramid, std::vector<Command>& commands) {
  constexpr int64_t kLeastPixels = int64_t{960} * 540;
  constexpr int64_t kPixelsForEighths = int64_t{3200} * 1800;
  constexpr int kAlignment = 64;
  const int64_t pixels = pyramid.size.area();
  if (!pyramid.levels.empty() || pyramid.interlaced || pixels < kLeastPixels) return pyramid;
  const int finest = pixels < kPixelsForEighths ? 2 : 3;
  Frame from = pyramid;
  for (const int shift : {finest, finest + 1}) {
    const Frame level = memory_.take_frame(Reduce::result_of(pyramid, shift), kAlignment);
    commands.emplace_back(Reduce{std::exchange(from, level), level});
    pyramid.levels.push_back(level);
  }
  return pyramid;
}

}  // namespace cameo::vision
