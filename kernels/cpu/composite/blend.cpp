// The blend, in 16-bit fixed point. A plane's row is just bytes here, whatever the format.
#include <cstring>
#include <optional>
#include <utility>

#include "kernels/cpu/composite/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/composite/blend.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

using Words = hn::ScalableTag<int16_t>;
using Ints = hn::RebindToSigned<Floats>;
constexpr int kWords = 2 * kLanes;

constexpr int kCodeBits = 7;  // Codes carry this many bits of fraction, and shares carry 15.
constexpr float kCodeScale = 1 << kCodeBits;
constexpr int16_t kWholeShare = 32767;

// Enlarges rows of a grid, of masks or of cells, to one value for each byte of a plane's row.
class Enlarger {
 public:
  // axis_of(byte) and channel_of(byte) describe each byte of a group.
  template <class AxisOf, class ChannelOf>
  Enlarger(const Grid& grid, int channels, const PlaneLayout& layout, int bytes,
           Workspace& workspace, const AxisOf& axis_of, const ChannelOf& channel_of)
      : grid_(grid.buffer->read_floats()),
        floats_(grid.size.width * channels),
        channels_(channels),
        count_(round_up(bytes, kWords)),
        indices_(workspace.take<int32_t>(count_)),
        weights_(workspace.take<float>(count_)),
        starts_(workspace.take<int32_t>(count_ / kLanes)),
        source_(workspace.take_per_thread<float>(floats_ + kSlack)) {
    for (int byte = 0; byte < layout.group_bytes; ++byte) {
      const Axis axis = axis_of(byte);
      const int channel = channel_of(byte);
      for (int group = 0, i = byte; i < count_; ++group, i += layout.group_bytes) {
        const Tap tap = axis.tap(group);
        indices_[i] = tap.first * channels + channel;
        weights_[i] = tap.weight;
      }
    }
    for (int vector = 0; vector < count_ / kLanes; ++vector) {
      int32_t* indices = indices_ + ptrdiff_t{vector} * kLanes;
      const int32_t start = *std::min_element(indices, indices + kLanes);
      starts_[vector] = start;
      for (int lane = 0; lane < kLanes; ++lane) {
        indices[lane] -= start;
        span_ = std::max(span_, indices[lane] + 1);
      }
    }
  }

  void enlarge(int y, int thread, int16_t* to) const {
    // The copy is scaled and safe to read beyond its end.
    float* HWY_RESTRICT source = source_[thread];
    const float* HWY_RESTRICT row = grid_ + ptrdiff_t{y} * floats_;
    const int floats = floats_;
    if (channels_ == 1) {
      std::copy_n(row, floats, source);
      const Floats d;
      for (int i = 0; i < floats; i += kLanes) {
        hn::StoreU(hn::Mul(clamp_shares(d, hn::LoadU(d, source + i)), hn::Set(d, kWholeShare)), d,
                   source + i);
      }
    } else {
      for (int i = 0; i < floats; ++i) source[i] = row[i] * kCodeScale;
    }
    std::fill_n(source + floats, kSlack, 0.0F);

    if (span_ <= kLanes) {
      interpolate<1>(source, to);
    } else if (span_ <= 2 * kLanes) {
      interpolate<2>(source, to);
    } else {
      interpolate<0>(source, to);
    }
  }

 private:
  static constexpr int kSlack = 2 * kLanes + 4;

  // When enlarging, a vector's sources lie within one or two vectors, and a shuffle is several
  // times faster than a gather.
  template <int kWindows>
  static HWY_INLINE hn::Vec<Floats> look_up(const float* from, hn::Vec<Ints> indices) {
    const Floats d;
    if constexpr (kWindows == 0) {
      return hn::GatherIndex(d, from, indices);
    } else if constexpr (kWindows == 1) {
      return hn::TableLookupLanes(hn::LoadU(d, from), hn::IndicesFromVec(d, indices));
    } else {
      const auto last = hn::Set(Ints(), kLanes - 1);
      const auto lanes = hn::And(indices, last);
      return hn::IfThenElse(hn::RebindMask(d, hn::Gt(indices, last)),
                            look_up<1>(from + kLanes, lanes), look_up<1>(from, lanes));
    }
  }

  template <int kWindows>
  void interpolate(const float* source, int16_t* HWY_RESTRICT to) const {
    const hn::Rebind<int16_t, Floats> d16;
    const Enlarger self = *this;
    for (int i = 0, vector = 0; i < self.count_; i += kLanes, ++vector) {
      const float* from = source + self.starts_[vector];
      const auto indices = hn::LoadU(Ints(), self.indices_ + i);
      const auto value =
          mix(look_up<kWindows>(from, indices), look_up<kWindows>(from + self.channels_, indices),
              hn::LoadU(Floats(), self.weights_ + i));
      const auto rounded = hn::ConvertTo(Ints(), hn::Add(value, hn::Set(Floats(), 0.5F)));
      hn::StoreU(hn::DemoteTo(d16, rounded), d16, to + i);
    }
  }

  const float* grid_;
  int floats_;
  int channels_;
  int count_;
  int32_t* indices_;  // From the start of their vector's window.
  float* weights_;
  int32_t* starts_;
  int span_ = 0;
  Workspace::PerThread<float> source_;
};

// The two enlarged rows that a plane's row lies between.
struct RowPair {
  const int16_t* upper;
  const int16_t* lower;
  int16_t weight;

  HWY_INLINE hn::Vec<Words> at(int i) const {
    const Words d;
    const auto top = hn::LoadU(d, upper + i);
    return hn::Add(top,
                   hn::MulFixedPoint15(hn::Sub(hn::LoadU(d, lower + i), top), hn::Set(d, weight)));
  }
};

// Keeps the latest even and odd enlarged row, so that each is computed once.
class RowCache {
 public:
  RowCache(int16_t* memory, size_t pitch, int thread)
      : rows_{memory, memory + pitch}, thread_(thread) {}

  RowPair between(const Enlarger& enlarger, const Tap& tap) {
    for (const int y : {tap.first, tap.second}) {
      if (std::exchange(held_[y % 2], y) != y) enlarger.enlarge(y, thread_, rows_[y % 2]);
    }
    return {rows_[tap.first % 2], rows_[tap.second % 2],
            static_cast<int16_t>(std::min<float>(tap.weight * 32768 + 0.5F, kWholeShare))};
  }

 private:
  std::array<int16_t*, 2> rows_;
  std::array<int, 2> held_{-1, -1};
  int thread_;
};

// `least` holds the least share of each byte, which is how alpha keeps the foreground's value.
template <bool kPicture, bool kTint>
void blend_row(const RowPair shares, const RowPair background, const uint8_t* foreground,
               const int16_t* least, int16_t tint, int bytes, uint8_t* to) {
  const Words d;
  const hn::Rebind<uint8_t, Words> d8;
  const auto blend_vector = [&](int i, const uint8_t* from, uint8_t* out) HWY_ATTR {
    auto share = shares.at(i);
    if constexpr (kPicture) {
      static_assert(Blend::kContrast == 1 + 1.0F / (1 << 7));
      const auto gain = hn::Sub(hn::ShiftRight<7>(share), hn::Set(d, 128));
      share = hn::SaturatedAdd(share, gain);
    }
    if constexpr (kTint) {
      share = hn::Sub(hn::Set(d, kWholeShare),
                      hn::MulFixedPoint15(hn::Max(share, hn::Zero(d)), hn::Set(d, tint)));
    }
    share = hn::Max(share, hn::LoadU(d, least + i));
    const auto back = background.at(i);
    const auto front = hn::ShiftLeft<kCodeBits>(hn::PromoteTo(d, hn::LoadU(d8, from)));
    const auto sum = hn::Add(hn::Add(back, hn::Set(d, 1 << (kCodeBits - 1))),
                             hn::MulFixedPoint15(hn::Sub(front, back), share));
    hn::StoreU(hn::DemoteTo(d8, hn::ShiftRight<kCodeBits>(sum)), d8, out);
  };
  int i = 0;
  for (; i + kWords <= bytes; i += kWords) blend_vector(i, foreground + i, to + i);
  if (i < bytes) {
    uint8_t tail[kWords] = {};
    std::memcpy(tail, foreground + i, bytes - i);
    blend_vector(i, tail, tail);
    std::memcpy(to + i, tail, bytes - i);
  }
}

// A row that holds value_of(component) at each byte.
template <class T, class ValueOf>
T* pattern(const PlaneLayout& layout, int count, Workspace& workspace, const ValueOf& value_of) {
  T* row = workspace.take<T>(count);
  for (int byte = 0; byte < layout.group_bytes; ++byte) {
    const auto value = static_cast<T>(value_of(layout.bytes[byte].component));
    for (int i = byte; i < count; i += layout.group_bytes) row[i] = value;
  }
  return row;
}

void blend_plane(const Blend& blend, int plane, Workspace& workspace) {
  const PlaneLayout layout = blend.to.format->layout(plane);
  const int bytes = layout.row_bytes(blend.to.size);
  const int pitch = round_up(bytes, kWords);
  const auto* picture = std::get_if<Frame>(&blend.foreground);
  const auto* grid = std::get_if<Grid>(&blend.background);

  const Rows to = map_planes(blend.to, Access::write)[plane];
  const Rows from = picture != nullptr
                        ? map_planes(*picture, Access::read)[plane]
                        : Rows{pattern<uint8_t>(layout, pitch, workspace, [&](int component) {
                            return std::get<Codes>(blend.foreground)[component];
                          })};
  const auto* least = pattern<int16_t>(layout, pitch, workspace, [&](int component) {
    return (grid != nullptr || blend.tint > 0) && component == kAlpha ? kWholeShare : 0;
  });
  const Enlarger mask(
      blend.mask, 1, layout, bytes, workspace, [&](int byte) { return blend.mask_x(layout, byte); },
      [](int /*byte*/) { return 0; });
  std::optional<Enlarger> cells;
  const int16_t* colour = nullptr;
  if (grid != nullptr) {
    cells.emplace(
        *grid, 4, layout, bytes, workspace, [&](int byte) { return blend.cells_x(layout, byte); },
        [&](int byte) { return layout.bytes[byte].component % kAlpha; });
  } else {
    colour = pattern<int16_t>(layout, pitch, workspace, [&](int component) {
      return std::get<Codes>(blend.background)[component] << kCodeBits;
    });
  }

  const auto mask_rows = workspace.take_per_thread<int16_t>(size_t{2} * pitch);
  const auto cell_rows = workspace.take_per_thread<int16_t>(size_t{2} * pitch);
  const Axis mask_y = blend.mask_y(layout);
  const Axis cells_y = blend.cells_y(layout);
  auto* const kernel = blend.tint > 0       ? &blend_row<true, true>
                       : picture != nullptr ? &blend_row<true, false>
                                            : &blend_row<false, false>;
  const auto tint = static_cast<int16_t>(blend.tint * kWholeShare);
  const auto rows = [&](int begin, int end, int thread) HWY_ATTR {
    RowCache shares(mask_rows[thread], pitch, thread);
    RowCache blurred(cell_rows[thread], pitch, thread);
    for (int y = begin; y < end; ++y) {
      kernel(shares.between(mask, mask_y.tap(y)),
             cells ? blurred.between(*cells, cells_y.tap(y)) : RowPair{colour, colour, 0}, from[y],
             least, tint, bytes, to[y]);
    }
  };
  workspace.pool.run_ranges(layout.rows(blend.to.size), grain_for(bytes), rows);
}

void run_blend(const Blend& blend, Workspace& workspace) {
  for (int plane = 0; plane < blend.to.format->plane_count(); ++plane) {
    workspace.reset();
    blend_plane(blend, plane, workspace);
  }
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(run_blend);

void run(const Blend& blend, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(run_blend)(blend, workspace);
}

}  // namespace cameo::cpu
#endif
