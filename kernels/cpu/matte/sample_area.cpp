// Shrinks a crop of a frame by areas, first down the rows and then along them.
#include "kernels/cpu/matte/kernels.h"
#include "kernels/cpu/prefetch.h"
#include "kernels/cpu/slots.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/matte/sample_area.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// The pass along the rows works on this many at once, one in each lane.
constexpr int kRows = kQuad;
using Quad = SomeFloats<kRows>;

// One component's footprints along a row. All have the same number of taps.
struct Across {
  Across(const SampleArea& sample, int index, Workspace& workspace)
      : component(sample.frame.format->components[index]) {
    const int width = sample.stored_size().width;
    const Footprints columns = sample.columns(index);
    const int least = columns[0].first();
    const int most = columns[width - 1].last();
    taps = std::min(divide_up(2 * columns.reach, columns.unit) + 1, most - least + 1);
    first_slot = component.offset + least * component.step;
    end_slot = component.offset + most * component.step + 1;
    slots = workspace.take<int>(width);
    weights = workspace.take<float>(static_cast<size_t>(width) * taps);
    for (int x = 0; x < width; ++x) {
      const Footprints::One one = columns[x];
      const int first = std::min(one.first(), most - taps + 1);
      slots[x] = component.offset + first * component.step;
      for (int tap = 0; tap < taps; ++tap) {
        weights[x * taps + tap] = std::max(one.weight(first + tap), 0.0F);
      }
    }
  }

  // `quads` starts at slot `skipped`. Both it and `to` have the rows interleaved.
  void shrink(const float* quads, int skipped, int width, float* HWY_RESTRICT to) const {
    const Quad d;
    const int step = kRows * component.step;
    const float* weight = weights;
    for (int x = 0; x < width; ++x) {
      const float* from = quads + kRows * (slots[x] - skipped);
      auto sum = hn::Zero(d);
      for (int tap = 0; tap < taps; ++tap, from += step) {
        sum = hn::MulAdd(hn::LoadU(d, from), hn::Set(d, *weight++), sum);
      }
      hn::StoreU(sum, d, to + kRows * x);
    }
  }

  Component component;
  int taps;
  int first_slot;
  int end_slot;
  int* slots;
  float* weights;
};

// sums = `keep` ? sums + weighted rows : weighted rows. `count` is a vector at least. The time goes
// into waiting for memory, so it fetches what lies `ahead` of each row meanwhile.
template <int kTaps, class Code>
HWY_INLINE void add_rows(const std::array<const Code*, kTaps> rows,
                         const std::array<float, kTaps> weights, bool keep, int count,
                         ptrdiff_t ahead, float* HWY_RESTRICT sums) {
  const Floats d;
  const auto sum_at = [&](int x) HWY_ATTR {
    auto sum = keep ? hn::LoadU(d, sums + x) : hn::Zero(d);
    for (int tap = 0; tap < kTaps; ++tap) {
      hwy::Prefetch(rows[tap] + x + ahead);
      const auto codes = hn::LoadU(hn::Rebind<Code, Floats>(), rows[tap] + x);
      sum = hn::MulAdd(hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<Floats>(), codes)),
                       hn::Set(d, weights[tap]), sum);
    }
    return sum;
  };
  // The last vector overlaps the one before it, so that nothing beyond a row is read.
  const auto last = sum_at(count - kLanes);
  for (int x = 0; x < count - kLanes; x += kLanes) hn::StoreU(sum_at(x), d, sums + x);
  hn::StoreU(last, d, sums + count - kLanes);
}

// The mean of a footprint's rows, for `count` slots from `first`.
void shrink_down(const Rows plane, int last_row, Packing packing, const Footprints::One& down,
                 int first, int count, uint16_t* unpacked, float* sums) {
  const int top = down.first();
  const int bottom = down.last();
  if (packing != Packing::bytes || count < kLanes) {
    for (int y = top; y <= bottom; ++y) {
      unpack_slots(packing, plane[y], first, count, unpacked);
      add_rows<1, uint16_t>({unpacked}, {down.weight(y)}, y != top, std::max(count, kLanes), 0,
                            sums);
    }
    return;
  }
  for (int y = top; y <= bottom; y += 3) {
    const auto row = [&](int tap) -> const uint8_t* {
      return plane[std::min(y + tap, bottom)] + first;
    };
    const auto weight = [&](int tap) { return y + tap <= bottom ? down.weight(y + tap) : 0.0F; };
    const ptrdiff_t ahead = y + 8 <= last_row ? ptrdiff_t{6} * plane.stride : 0;
    add_rows<3, uint8_t>({row(0), row(1), row(2)}, {weight(0), weight(1), weight(2)}, y != top,
                         count, ahead, sums);
  }
}

void interleave(const float* sums, size_t pitch, int count, float* HWY_RESTRICT quads) {
  const Floats d;
  for (int x = 0; x < count; x += kLanes) {
    hn::StoreInterleaved4(hn::LoadU(d, sums + x), hn::LoadU(d, sums + pitch + x),
                          hn::LoadU(d, sums + 2 * pitch + x), hn::LoadU(d, sums + 3 * pitch + x), d,
                          quads + kRows * x);
  }
}

// `codes` holds the interleaved rows of each component, `pitch` apart. `to` is their first pixel.
void convert(const ColourMatrix& matrix, const float* codes, size_t pitch, Size size,
             const SampleArea::Placement place, float* to) {
  const Floats d;
  constexpr int kColumns = kLanes / kRows;
  for (int left = 0; left < size.width; left += kColumns) {
    const auto primary = [&](const std::array<float, 4>& row) HWY_ATTR {
      auto sum = hn::Set(d, row[3]);
      for (int c = 0; c < 3; ++c) {
        sum = hn::MulAdd(hn::Set(d, row[c]), hn::LoadU(d, codes + c * pitch + kRows * left), sum);
      }
      return clamp_shares(d, sum);
    };
    float pixels[kQuad * kLanes];
    hn::StoreInterleaved4(primary(matrix[0]), primary(matrix[1]), primary(matrix[2]), hn::Zero(d),
                          d, pixels);
    for (int x = 0; x < std::min(kColumns, size.width - left); ++x) {
      for (int y = 0; y < size.height; ++y) {
        hn::StoreU(hn::LoadU(Quad(), pixels + kQuad * (kRows * x + y)), Quad(),
                   to + ptrdiff_t{kQuad} * ((left + x) * place.per_x + y * place.per_y));
      }
    }
  }
}

void run_sample_area(const SampleArea& sample, Workspace& workspace) {
  const Format& format = *sample.frame.format;
  const Size size = sample.stored_size();
  const auto planes = map_planes(sample.frame, Access::read);
  const ColourMatrix matrix = rgb_from_codes(format, sample.frame.colorimetry);
  const std::array across{Across(sample, 0, workspace), Across(sample, 1, workspace),
                          Across(sample, 2, workspace)};

  // The slots that each plane is read in, and a component that it holds.
  struct Span {
    int component = -1;
    int first = std::numeric_limits<int>::max();
    int end = 0;
  };
  std::array<Span, kMaxPlanes> spans;
  int longest = 0;
  for (int c = 0; c < 3; ++c) {
    Span& span = spans[across[c].component.plane];
    span = {c, std::min(span.first, across[c].first_slot), std::max(span.end, across[c].end_slot)};
    longest = std::max(longest, span.end - span.first);
  }
  const size_t pitch = round_up(longest, kLanes);
  const size_t code_pitch = round_up(kRows * size.width, kLanes);
  const auto unpacked = workspace.take_per_thread<uint16_t>(pitch);
  const auto sums = workspace.take_per_thread<float>(kRows * pitch);
  const auto quads = workspace.take_per_thread<float>(kRows * pitch);
  const auto codes = workspace.take_per_thread<float>(3 * code_pitch);
  const SampleArea::Placement place = sample.placement();
  float* to = sample.to->write_floats() + sample.to_offset / sizeof(float);

  workspace.pool.run(divide_up(size.height, kRows), [&](int group, int thread) HWY_ATTR {
    const int top = group * kRows;
    const int rows = std::min(kRows, size.height - top);
    for (int plane = 0; plane < kMaxPlanes; ++plane) {
      const Span& span = spans[plane];
      if (span.component < 0) continue;
      const Footprints down = sample.rows(span.component);
      for (int y = 0; y < rows; ++y) {
        shrink_down(planes[plane], down.count - 1, format.packing, down[top + y], span.first,
                    span.end - span.first, unpacked[thread], sums[thread] + y * pitch);
      }
      interleave(sums[thread], pitch, span.end - span.first, quads[thread]);
      for (int c = 0; c < 3; ++c) {
        if (across[c].component.plane != plane) continue;
        across[c].shrink(quads[thread], span.first, size.width, codes[thread] + c * code_pitch);
      }
    }
    convert(matrix, codes[thread], code_pitch, {size.width, rows}, place,
            to + ptrdiff_t{kQuad} * (place.origin + top * place.per_y));
  });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(run_sample_area);

void run(const SampleArea& sample, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(run_sample_area)(sample, workspace);
}

}  // namespace cameo::cpu
#endif
