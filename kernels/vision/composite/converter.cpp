#include "kernels/vision/composite/converter.h"

#include <cmath>
#include <cstring>
#include <numeric>

namespace cameo::vision {
namespace {

// The layout of ConvertColours::Samples::ten_bits.
constexpr Format kDeepRgba{
    "RGBA of 10 bits", Family::rgb, true, 4, {{{0, 0, 4}, {0, 1, 4}, {0, 2, 4}, {0, 3, 4}}},
    Packing::low_bits, 10};

// The pixels of a source that are shown, along one axis.
struct Span {
  double start;
  double length;
};

// Where the samples of a component lie along one axis, in pixels.
struct Lattice {
  int count;
  int spacing;
  double first;
};

Lattice columns_of(const FrameInfo& frame, int index) {
  const Component& component = frame.format->components[index];
  return {component.samples(frame.size).width, 1 << component.shift_x, frame.site_x(index) / 2.0};
}

Lattice rows_of(const FrameInfo& frame, int index) {
  const Component& component = frame.format->components[index];
  return {frame.rows(component.plane), 1 << component.shift_y, frame.site_y(index) / 2.0};
}

// Appends a tent filter, which reaches to the next sample of whichever side has fewer. `scale` is
// the source's pixels for each of the target's. With two `fields`, it stays within each.
Resampling::Filter add_filter(const Lattice& from, const Lattice& to, double start, double scale,
                              int fields, std::vector<uint32_t>& entries) {
  constexpr int kWidestVector = 16;
  constexpr int kWhole = 1 << Resampling::kWeightBits;
  const double radius = std::max(scale * to.spacing / from.spacing, 1.0);
  const auto taps = static_cast<int>(std::ceil(2 * radius));
  Resampling::Filter filter{static_cast<int>(entries.size()), 1,
                            round_up(to.count + 1, kWidestVector), true, true};
  entries.resize(entries.size() + static_cast<size_t>(taps) * filter.pitch);

  std::vector<double> sums(taps);
  int previous = 0;
  for (int i = 0; i < filter.pitch; ++i) {
    const int sample = std::min(i, to.count - 1);
    const int parity = sample % fields;
    const double pixel = start + (to.first + sample * to.spacing) * scale;
    const double centre = ((pixel - from.first) / from.spacing - parity) / fields;
    const int first = static_cast<int>(std::floor(centre - radius)) + 1;
    for (int tap = 0; tap < taps; ++tap) {
      sums[tap] = std::max(radius - std::abs(first + tap - centre), 0.0);
    }
    // Rounding the running sum makes the weights add up exactly, so flat colours stay as they are.
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    const int last = (from.count - 1 - parity) / fields;
    for (int tap = 0, given = 0; tap < taps; ++tap) {
      const int weight = static_cast<int>(std::lround(sums[tap] / sums.back() * kWhole)) - given;
      const int index = std::clamp(first + tap, 0, last) * fields + parity;
      entries[filter.offset + tap * filter.pitch + i] = index << Resampling::kIndexShift | weight;
      given += weight;
      if (weight != 0) filter.taps = std::max(filter.taps, tap + 1);
      if (tap == 0 && (index != sample || weight != kWhole)) filter.copies = false;
    }
    if (fields > 1 || (i > 0 && first > previous + 1)) filter.enlarges = false;
    previous = first;
  }
  entries.resize(filter.offset + static_cast<size_t>(filter.taps) * filter.pitch);
  return filter;
}

std::shared_ptr<const Resampling> resampling_of(const FrameInfo& from, Span across, Span down,
                                                const FrameInfo& to) {
  auto result = std::make_shared<Resampling>(Resampling{from, to});
  result->entries.resize(Resampling::kHeader);
  const int fields = from.interlaced && to.interlaced ? 2 : 1;
  // Component 0 is of the first kind, and component 1 of the second if any is.
  for (int target = 0; target <= Resampling::kind_of(to.format->components[1]); ++target) {
    for (int source = 0; source <= Resampling::kind_of(from.format->components[1]); ++source) {
      result->across[target][source] =
          add_filter(columns_of(from, source), columns_of(to, target), across.start,
                     across.length / to.size.width, 1, result->entries);
      result->down[target][source] =
          add_filter(rows_of(from, source), rows_of(to, target), down.start,
                     down.length / to.size.height, fields, result->entries);
    }
  }
  auto header = result->entries.begin();
  for (const auto& kinds :
       {result->across[0], result->across[1], result->down[0], result->down[1]}) {
    for (const Resampling::Filter& filter : kinds) {
      for (const int value : {filter.offset, filter.taps, filter.pitch}) *header++ = value;
    }
  }
  return result;
}

Span middle_of(int pixels, double part) {
  // Equal shapes must not differ by a rounding.
  const double length = part < 1 - 1e-9 ? pixels * part : pixels;
  return {(pixels - length) / 2, length};
}

double shape_of(const FrameInfo& frame) {
  return frame.pixel_aspect * frame.size.width / frame.size.height;
}

}  // namespace

Frame reserve_frame(Backend& backend, WorkingMemory& memory, const FrameInfo& info) {
  constexpr int kRowAlignment = 64;
  Frame frame{info};
  const int planes = info.format->plane_count();
  size_t end = 0;
  for (int index = 0; index < planes; ++index) {
    const int stride = round_up(info.format->layout(index).row_bytes(info.size), kRowAlignment);
    frame.planes[index] = {nullptr, end, stride};
    end += static_cast<size_t>(stride) * info.rows(index);
  }
  const BufferPtr buffer = memory.reserve(backend, end);
  for (int index = 0; index < planes; ++index) frame.planes[index].buffer = buffer;
  return frame;
}

void Scaler::plan(const FrameInfo& from, const FrameInfo& to) {
  const double wider = fit_ == Fit::cover ? shape_of(from) / shape_of(to) : 1;
  Span across = middle_of(from.size.width, 1 / wider);
  Span down = middle_of(from.size.height, wider);
  const auto halved = [](const Span& span, int wanted) {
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
    stage.resampling = resampling_of(source, across, down, next);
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
  if (stages_.empty() || stages_.front().resampling->from != from ||
      stages_.back().resampling->to != to) {
    plan(from, to);
  }
  Frame source = from;
  for (Stage& stage : stages_) {
    const bool last = &stage == &stages_.back();
    const Frame result = last ? to : reserve_frame(backend_, stage.result, stage.resampling->to);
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
