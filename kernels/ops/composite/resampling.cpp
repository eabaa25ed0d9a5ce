// Makes the tables of taps that Convert reads.
#include <cmath>
#include <numeric>

#include "kernels/ops/composite/commands.h"

namespace cameo {
namespace {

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
    if (fields > 1 || (i > 0 && first > previous + 1)) filter.upsamples = false;
    previous = first;
  }
  entries.resize(filter.offset + static_cast<size_t>(filter.taps) * filter.pitch);
  return filter;
}

}  // namespace

std::shared_ptr<const Resampling> Resampling::of(const FrameInfo& from, Interval across,
                                                 Interval down, const FrameInfo& to) {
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

}  // namespace cameo
