#include "kernels/vision/head_cover.h"

#include <algorithm>

namespace cameo::vision {
namespace {

bool is_in_the_way(const Head& head, const Region& region, const Head& own) {
  constexpr double kFaceRadii = 0.5;  // Of the head's radius.
  const auto to_square = region.from_square(1).inverse();
  if (!to_square || !(distance(head.centre, {}) + head.radius < Draw::kFarthest)) return false;
  const Point at = (*to_square)(head.centre);
  return std::min(at.x, at.y) > 0 && std::max(at.x, at.y) < 1 &&
         distance(head.centre, own.centre) > head.radius + kFaceRadii * own.radius;
}

}  // namespace

HeadCover::HeadCover(Backend& backend)
    : backend_(backend), copies_([&backend](size_t size) { return backend.allocate(size); }) {}

Frame HeadCover::apply(const Frame& frame, const Region& region, const Head& own,
                       std::span<const Head> heads) {
  const Codes black = encode_colour(0xff000000, *frame.format, frame.colorimetry);
  std::vector<Stroke> discs;
  for (const Head& head : heads) {
    if (!is_in_the_way(head, region, own)) continue;
    const auto x = static_cast<float>(head.centre.x);
    const auto y = static_cast<float>(head.centre.y);
    discs.push_back({x, y, x, y, static_cast<float>(head.radius), 1, black});
  }
  if (discs.empty()) return frame;

  Frame copy = copies_.take_frame(frame, 4);
  backend_.submit(std::array<Command, 2>{CopyFrame{frame, copy}, Draw{copy, std::move(discs)}});
  return copy;
}

}  // namespace cameo::vision
