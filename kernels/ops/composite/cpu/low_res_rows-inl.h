// Upsamples cells for the blend. It is compiled once for each instruction set.
#if defined(CAMEO_CPU_COMPOSITE_LOW_RES_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_COMPOSITE_LOW_RES_ROWS_INL_H
#undef CAMEO_CPU_COMPOSITE_LOW_RES_ROWS_INL_H
#else
#define CAMEO_CPU_COMPOSITE_LOW_RES_ROWS_INL_H
#endif

#include "kernels/ops/composite/cpu/fixed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

// The two upsampled rows of cells that a plane's row lies between.
struct RowPair {
  const int16_t* upper;
  const int16_t* lower;
  int16_t weight;

  HWY_INLINE hn::Vec<Words> at(int sample) const {
    const Words d;
    return lerp(hn::LoadU(d, upper + sample), hn::LoadU(d, lower + sample), hn::Set(d, weight));
  }
};

// Upsamples rows of cells to one value for each sample of a plane's row. Its floats hold whole
// numbers and short fractions, so it is exactly fixed::lerp().
class CellRows {
 public:
  CellRows(const LowResPlane& cells, const Format& format, const PlaneLayout& layout, int samples,
           Workspace& workspace)
      : cells_(cells),
        grid_(cells.grid.buffer->read_floats()),
        floats_(4 * cells.grid.size.width),
        shift_y_(layout.shift_y),
        largest_(static_cast<float>(format.max_code())),
        scale_(static_cast<float>(1 << fixed::fraction_bits(format))),
        count_(round_up(samples, kWords)),
        indices_(workspace.take<int32_t>(count_)),
        weights_(workspace.take<float>(count_)),
        starts_(workspace.take<int32_t>(count_ / kLanes)),
        source_(workspace.take_per_thread<float>(floats_ + kSlack)),
        rows_(workspace.take_per_thread<int16_t>(size_t{2} * count_)),
        pieces_(divide_up(count_, kPiece)),
        held_(workspace.take_per_thread<int>(size_t{2} * pieces_)) {
    for (int thread = 0; thread < workspace.pool.threads(); ++thread) {
      std::fill_n(held_[thread], 2 * pieces_, -1);
    }
    for (int sample = 0; sample < layout.group_samples; ++sample) {
      const auto [component, pixel] = layout.samples[sample];
      const int shift = format.components[component].shift_x;
      for (int x = pixel, i = sample; i < count_;
           x += layout.group_pixels, i += layout.group_samples) {
        const fixed::Tap tap = cells.tap_x(x, shift);
        indices_[i] = 4 * tap.first + component % kAlpha;
        weights_[i] = static_cast<float>(tap.weight) / (1 << fixed::kBits);
      }
    }
    for (int vector = 0; vector < count_ / kLanes; ++vector) {
      int32_t* indices = indices_ + ptrdiff_t{vector} * kLanes;
      const auto lanes = hn::LoadU(Ints(), indices);
      const auto start = hn::MinOfLanes(Ints(), lanes);
      starts_[vector] = hn::GetLane(start);
      span_ = std::max(span_, hn::GetLane(hn::MaxOfLanes(Ints(), lanes)) - starts_[vector] + 1);
      hn::StoreU(hn::Sub(lanes, start), Ints(), indices);
    }
  }

  fixed::Tap tap(int y) const { return cells_.tap_y(y << shift_y_, shift_y_); }

  // Makes these samples of a pair valid. Those under a person are never needed.
  void provide(const fixed::Tap& tap, int first, int count, int thread) const {
    const int last = (first + count - 1) / kPiece;
    for (const int row : {tap.first, tap.second}) {
      int* held = held_[thread] + row % 2 * pieces_;
      for (int begin = first / kPiece; begin <= last; ++begin) {
        int end = begin;
        while (end <= last && held[end] != row) held[end++] = row;
        if (end > begin) upsample(row, begin * kPiece, std::min(end * kPiece, count_), thread);
        begin = end;
      }
    }
  }

  RowPair pair(const fixed::Tap& tap, int thread) const {
    return {row_of(tap.first, thread), row_of(tap.second, thread),
            static_cast<int16_t>(tap.weight)};
  }

 private:
  static constexpr int kSlack = 2 * kLanes + 4;
  // Less than any weight, so it only makes halves round up.
  static constexpr float kTieBreak = 1.0F / (4 * LowResPlane::kLongest);

  static constexpr int kPiece = 64;  // Samples.

  int16_t* row_of(int row, int thread) const { return rows_[thread] + row % 2 * count_; }

  // It works from a copy of the cells that is scaled, and safe to read beyond its end.
  void upsample(int y, int begin, int end, int thread) const {
    const int left = starts_[begin / kLanes] / kQuad * kQuad;
    const int right = std::min(round_up(starts_[end / kLanes - 1] + span_ + kQuad, kQuad), floats_);
    const float* row = grid_ + ptrdiff_t{y} * floats_ + left;
    prefetch(row + floats_, static_cast<int>(sizeof(float)) * (right - left));
    float* HWY_RESTRICT source = source_[thread];
    for_each_vector(right - left, [=, largest = largest_, scale = scale_](auto d, int i) HWY_ATTR {
      const auto code = hn::Clamp(hn::LoadU(d, row + i), hn::Zero(d), hn::Set(d, largest));
      const auto scaled = hn::MulAdd(code, hn::Set(d, scale), hn::Set(d, 0.5F));
      hn::StoreU(hn::Add(hn::Floor(scaled), hn::Set(d, kTieBreak)), d, source + left + i);
    });
    std::fill_n(source + right, kSlack, 0.0F);

    if (span_ <= kLanes) {
      interpolate<1>(source, begin, end, row_of(y, thread));
    } else if (span_ <= 2 * kLanes) {
      interpolate<2>(source, begin, end, row_of(y, thread));
    } else {
      interpolate<0>(source, begin, end, row_of(y, thread));
    }
  }

  template <int kWindows>
  void interpolate(const float* source, int begin, int end, int16_t* HWY_RESTRICT to) const {
    const CellRows self = *this;  // Stores through `to` cannot change a copy.
#pragma GCC unroll 4
    for (int i = begin, vector = begin / kLanes; i < end; i += kLanes, ++vector) {
      const float* from = source + self.starts_[vector];
      const auto indices = hn::LoadU(Ints(), self.indices_ + i);
      Rounded(mix(look_up<kWindows>(from, indices), look_up<kWindows>(from + 4, indices),
                  hn::LoadU(Floats(), self.weights_ + i)))
          .store(reinterpret_cast<uint16_t*>(to + i));
    }
  }

  const LowResPlane& cells_;
  const float* grid_;
  int floats_;
  int shift_y_;
  float largest_;
  float scale_;
  int count_;
  int32_t* indices_;  // From the start of their vector's window.
  float* weights_;
  int32_t* starts_;
  int span_ = 0;
  Workspace::PerThread<float> source_;
  Workspace::PerThread<int16_t> rows_;  // An even one and an odd one.
  int pieces_;
  Workspace::PerThread<int> held_;  // Which row of cells each of their pieces holds.
};

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
