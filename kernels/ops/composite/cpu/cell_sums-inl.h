// Sums a frame's samples in cells: down the columns, and then across by halves. It is compiled once
// for each instruction set.
#if defined(CAMEO_CPU_COMPOSITE_CELL_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_COMPOSITE_CELL_SUMS_INL_H
#undef CAMEO_CPU_COMPOSITE_CELL_SUMS_INL_H
#else
#define CAMEO_CPU_COMPOSITE_CELL_SUMS_INL_H
#endif

#include "kernels/ops/common/cpu/byte_sums-inl.h"
#include "kernels/ops/composite/cpu/components.h"
#include "kernels/ops/composite/cpu/fixed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

inline void sum_columns(Packing packing, const Rows& plane, int top, int bottom, int count,
                        uint16_t* HWY_RESTRICT codes, uint16_t* HWY_RESTRICT sums) {
  const Halves d;
  unpack_samples(packing, plane[top], 0, count, sums);
  for (int y = top + 1; y <= bottom; ++y) {
    unpack_samples(packing, plane[y], 0, count, codes);
    for (int i = 0; i < count; i += kWords) {
      hn::StoreU(hn::Add(hn::LoadU(d, sums + i), hn::LoadU(d, codes + i)), d, sums + i);
    }
  }
}

// Sums the rows into one float for each four samples and each component. Byte k of the four belongs
// to owners[k]. Meanwhile it fetches the rows that are `ahead`.
template <int... kOwners>
void sum_words(const uint8_t* first, ptrdiff_t stride, int rows, int ahead, int count,
               const std::array<float*, 4>& owners) {
  const std::array to{owners[0], owners[1], owners[2], owners[3]};
  constexpr std::array kOwner{kOwners...};
  const auto store = [&](const Phases& phases, int i) HWY_ATTR {
    for (int owner = 0; owner <= std::ranges::max(kOwner); ++owner) {
      auto sum = hn::Zero(Ints());
      for (int k = 0; k < 4; ++k) sum = kOwner[k] == owner ? hn::Add(sum, phases[k]) : sum;
      hn::StoreU(hn::ConvertTo(Floats(), sum), Floats(), to[owner] + i / 4);
    }
  };
  int i = 0;
  for (; i + kBlockBytes <= count; i += kBlockBytes) {
    store(sum_bytes(first + i, stride, rows, ahead * stride), i);
  }
  if (i == count) return;
  uint8_t rest[LowResPlane::kLongest][kBlockBytes]{};
  for (int y = 0; y < rows; ++y) std::copy_n(first + y * stride + i, count - i, rest[y]);
  store(sum_bytes(rest[0], kBlockBytes, rows, 0), i);
}

// Joins each `factor` of `count` floats, which is a multiple of it.
template <class Join>
void halve(float* values, int count, int factor, const Join& join) {
  const Floats d;
  for (; factor > 1; factor /= 2) {
    count /= 2;
    for (int i = 0; i < count; i += kLanes) {
      const auto low = hn::LoadU(d, values + 2 * i);
      const auto high = hn::LoadU(d, values + 2 * i + kLanes);
      hn::StoreU(join(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)), d, values + i);
    }
  }
}

// Joins each `factor` of `count` values into a float, with zeros after the last of them.
template <class Join>
void reduce(uint16_t* values, int count, int factor, const Join& join, float* to) {
  const Floats d;
  std::fill_n(values + count, LowResPlane::kLongest, uint16_t{0});
  count = round_up(count, factor);
  if (factor == 1) {
    for (int i = 0; i < count; i += kLanes) {
      hn::StoreU(hn::ConvertTo(d, load_ints(values + i)), d, to + i);
    }
    return;
  }
  const hn::RebindToUnsigned<Ints> du;
  count /= 2;
  for (int i = 0; i < count; i += kLanes) {
    const auto pairs = hn::BitCast(du, hn::LoadU(Halves(), values + 2 * i));
    const auto joined = join(hn::BitCast(Ints(), hn::And(pairs, hn::Set(du, 0xffff))),
                             hn::BitCast(Ints(), hn::ShiftRight<16>(pairs)));
    hn::StoreU(hn::ConvertTo(d, joined), d, to + i);
  }
  halve(to, count, factor / 2, join);
}

class CellSums {
 public:
  // A cell's sides are powers of two.
  CellSums(const Frame& frame, Size cell, Workspace& workspace)
      : format_(*frame.format),
        size_(frame.size),
        cell_(cell),
        cells_(divide_up(size_.width, cell.width)),
        pitch_(round_up(size_.width, kLanes) + kRowSlack),
        planes_(map_planes(frame, Access::read)),
        sums_(workspace.take_per_thread<uint16_t>(4 * pitch_)),
        codes_(workspace.take_per_thread<uint16_t>(4 * pitch_)),
        values_(workspace.take_per_thread<float>(4 * pitch_)) {
    for (int plane = 0; plane < format_.plane_count(); ++plane)
      layouts_[plane] = format_.layout(plane);
  }

  size_t pitch() const { return pitch_; }

  // Returns a row of sums for each colour, and a spare one. A sample that is wider than a cell has
  // one sum.
  float* sum_row(int y, int thread) const {
    float* values = values_[thread];
    for (int c = 0; c < 3; ++c) {
      const int plane = format_.components[c].plane;
      if (c > 0 && plane == format_.components[c - 1].plane) continue;
      const int top = y * cell_.height >> layouts_[plane].shift_y;
      if (!sum_as_words(plane, top, rows(c, y), values))
        sum_as_samples(plane, top, rows(c, y), thread, values);
    }
    return values;
  }

  // These return the samples of a component that a sum has each way. The last has fewer columns.
  int rows(int component, int y) const {
    const int shift = format_.components[component].shift_y;
    const int bottom = std::min((y + 1) * cell_.height, size_.height) - 1;
    return (bottom >> shift) - (y * cell_.height >> shift) + 1;
  }
  int columns(int component) const {
    return std::max(cell_.width >> format_.components[component].shift_x, 1);
  }
  int last_columns(int component) const {
    return (format_.components[component].samples(size_).width - 1) % columns(component) + 1;
  }

 private:
  static constexpr auto kAdd = [](auto a, auto b) HWY_ATTR { return hn::Add(a, b); };

  // The quick way, for bytes whose pattern repeats within four, and in which a cell is a whole
  // number of fours. The fourth row of `values` takes what belongs to no colour.
  bool sum_as_words(int plane, int top, int rows, float* values) const {
    const PlaneLayout& layout = layouts_[plane];
    const int group = layout.group_samples;
    const int word_pixels = 4 * layout.group_pixels / group;
    const bool two_lumas = group == 4 && layout.group_pixels == 2;
    if (format_.packing != Packing::bytes || format_.family == Family::gray || group == 3 ||
        cell_.width < word_pixels || (two_lumas && size_.width % 2 != 0)) {
      return false;
    }
    std::array<float*, 4> to{};
    for (int k = 0; k < group; ++k) to[k] = values + layout.samples[k].component * pitch_;
    const int count = layout.row_samples(size_);
    const int ahead = std::min(rows, layout.rows(size_) - top - rows);
    auto* sum = group == 1 ? &sum_words<0, 0, 0, 0> : &sum_words<0, 1, 0, 1>;
    if (group == 4) sum = &sum_words<0, 1, 2, 3>;
    if (two_lumas) {
      const bool luma_first = layout.samples[0].component == 0;
      sum = luma_first ? &sum_words<0, 1, 0, 2> : &sum_words<0, 1, 2, 1>;
      if (luma_first) to[2] = to[3];
    }
    sum(planes_[plane][top], planes_[plane].stride, rows, ahead, count, to);
    const int factor = cell_.width / word_pixels;
    for (int c = 0; c < 3; ++c) {
      if (format_.components[c].plane != plane) continue;
      std::fill_n(values + c * pitch_ + divide_up(count, 4), LowResPlane::kLongest, 0.0F);
      halve(values + c * pitch_, cells_ * factor, factor, kAdd);
    }
    return true;
  }

  void sum_as_samples(int plane, int top, int rows, int thread, float* values) const {
    sum_columns(format_.packing, planes_[plane], top, top + rows - 1,
                layouts_[plane].row_samples(size_), codes_[thread], sums_[thread]);
    for (int c = 0; c < 3; ++c) {
      const Component& component = format_.components[c];
      if (component.plane != plane) continue;
      const int count = component.samples(size_).width;
      reduce(split_component(sums_[thread], component, count, codes_[thread]), count, columns(c),
             kAdd, values + c * pitch_);
    }
  }

  const Format& format_;
  Size size_;
  Size cell_;
  int cells_;
  size_t pitch_;
  std::array<PlaneLayout, kMaxPlanes> layouts_;
  std::array<Rows, kMaxPlanes> planes_;
  Workspace::PerThread<uint16_t> sums_;
  Workspace::PerThread<uint16_t> codes_;
  Workspace::PerThread<float> values_;
};

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
