#include "kernels/vision/pose/head_cover.h"
#include "kernels/ops/frames/commands.h"

#include <algorithm>

namespace cameo::vision {
namespace {

bool is_in_the_way(const Head& head, const Region& region, const Head& own) {
  constexpr double kFaceRadii = 0.5;  // Of the head's radius.
  const auto to_square = region.from_square(1).inverse();
  if (!to_square) return false;
  const Point at = (*to_square)(head.centre);
  return std::min(at.x, at.y) > 0 && std::max(at.x, at.y) < 1 &&
         distance(head.centre, own.centre) > head.radius + kFaceRadii * own.radius;
}

}  // namespace

Sight HeadCover::apply(const Sight& sight, const Region& region, const Head& own,
                       std::span<const Head> heads, std::vector<Command>& commands) {
  const Frame& frame = sight.frame;
  const double rows_per_unit = std::hypot(sight.to_frame.yx, sight.to_frame.yy);
  const Codes black = encode_colour(0xff000000, *frame.format, frame.colorimetry);
  std::vector<Stroke> discs;
  for (const Head& head : heads) {
    if (!is_in_the_way(head, region, own)) continue;
    const Point pixel = sight.to_frame(head.centre);
    const auto x = static_cast<float>(pixel.x * frame.pixel_aspect);
    const auto y = static_cast<float>(pixel.y);
    const auto radius = static_cast<float>(head.radius * rows_per_unit);
    if (std::hypot(x, y) + radius < Draw::kFarthest)
      discs.push_back({x, y, x, y, radius, 1, black});
  }
  if (discs.empty()) return sight;

  const Frame copy = allocate_frame(frame, copy_.allocator(backend_), 4);
  commands.emplace_back(CopyFrame{frame, copy});
  commands.emplace_back(Draw{copy, std::move(discs)});
  return {copy, sight.size, sight.to_frame, sight.gain};
}

}  // namespace cameo::vision
