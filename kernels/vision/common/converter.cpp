#include "kernels/vision/common/converter.h"
#include "kernels/ops/frames/commands.h"

#include <cmath>
#include <cstring>
#include <utility>

namespace cameo::vision {
namespace {

// The layout of ConvertColours::Samples::ten_bits.
constexpr Format kDeepRgba{
    "RGBA of 10 bits", Family::rgb, true, 4, {{{0, 0, 4}, {0, 1, 4}, {0, 2, 4}, {0, 3, 4}}},
    Packing::low_bits, 10};

Interval middle_of(int pixels, double part) {
  // Equal shapes must not differ by a rounding.
  const double length = part < 1 - 1e-9 ? pixels * part : pixels;
  return {(pixels - length) / 2, length};
}

}  // namespace

void Scaler::plan(const FrameInfo& from, const FrameInfo& to) {
  Interval across{part_.left, part_.width()};
  Interval down{part_.top, part_.height()};
  const auto halved = [](const Interval& span, int wanted) {
    return std::max(static_cast<int>(std::ceil(span.length / 2)), wanted);
  };

  size_t count = 0;
  for (FrameInfo source = from; count == 0 || source != to; ++count) {
    FrameInfo next = source;
    next.size = {halved(across, to.size.width), halved(down, to.size.height)};
    next.interlaced = from.interlaced && to.interlaced;
    if (next.size == to.size) next = to;

    if (count == stages_.size()) stages_.emplace_back();
    Stage& stage = stages_[count];
    stage.resampling = Resampling::of(source, across, down, next);
    const std::vector<uint32_t>& entries = stage.resampling->entries;
    const size_t bytes = entries.size() * sizeof(uint32_t);
    std::memcpy(stage.entries.reserve(backend_, bytes)->map(Access::write), entries.data(), bytes);

    source = next;
    across = middle_of(next.size.width, 1);
    down = middle_of(next.size.height, 1);
  }
  stages_.resize(count);
}

void Scaler::scale(const Frame& from, const Frame& to, Convert::Alpha alpha,
                   std::vector<Command>& commands) {
  const double wider = fit_ == Fit::cover ? shape_of(from) / shape_of(to) : 1;
  const Interval across = middle_of(from.size.width, 1 / wider);
  const Interval down = middle_of(from.size.height, wider);
  scale(from, {across.start, down.start, across.start + across.length, down.start + down.length},
        to, alpha, commands);
}

void Scaler::scale(const Frame& from, const Box& part, const Frame& to, Convert::Alpha alpha,
                   std::vector<Command>& commands) {
  if (std::exchange(part_, part) != part || stages_.empty() ||
      stages_.front().resampling->from != from || stages_.back().resampling->to != to) {
    plan(from, to);
  }
  Frame source = from;
  for (Stage& stage : stages_) {
    const bool last = &stage == &stages_.back();
    const Frame result =
        last ? to : allocate_frame(stage.resampling->to, stage.result.allocator(backend_));
    commands.emplace_back(Convert{source, result, stage.resampling,
                                  stage.entries.reserve(backend_, 0),
                                  last ? alpha : Convert::Alpha::keep});
    source = result;
  }
}

void Converter::convert(const Frame& from, const Frame& to, Convert::Alpha alpha,
                        std::vector<Command>& commands) {
  const ColourSpace given = from.colorimetry.space;
  if (given == to.colorimetry.space) return scaler_.scale(from, to, alpha, commands);

  Frame rgb{to};
  rgb.format = &kDeepRgba;
  rgb.colorimetry = {};
  rgb.planes = {};
  const int stride = kDeepRgba.layout(0).row_bytes(to.size);
  rgb.planes[0] = {rgb_.reserve(backend_, static_cast<size_t>(stride) * to.size.height), 0, stride};
  // A flattened picture is the same in every space. Premultiplied codes are the target's own.
  const bool flattens = alpha == Convert::Alpha::flatten;
  scaler_.scale(from, rgb, flattens ? alpha : Convert::Alpha::keep, commands);
  commands.emplace_back(ConvertColours{rgb.planes[0].buffer, 0, to.size, given,
                                       to.colorimetry.space, ConvertColours::Samples::ten_bits});
  encoder_.scale(rgb, to, flattens ? Convert::Alpha::keep : alpha, commands);
}

}  // namespace cameo::vision
