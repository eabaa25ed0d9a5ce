// Scales and converts a frame, a row at a time.
#include <utility>

#include "kernels/core/workspace.h"
#include "kernels/ops/composite/commands.h"
#include "kernels/ops/composite/cpu/components.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/composite/cpu/convert.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/composite/cpu/fixed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

using Filter = Resampling::Filter;

HWY_INLINE int index_of(uint32_t entry) {
  return static_cast<int>(entry >> Resampling::kIndexShift);
}

// The sums stay below 2^24, so floats hold them exactly.
template <bool kUpsamples>
void filter_across(const Resampling& resampling, const Filter& filter, const float* from, int count,
                   float* HWY_RESTRICT to) {
  const Floats d;
  const Ints ints;
  const auto* entries = reinterpret_cast<const int32_t*>(resampling.taps(filter, 0));
  const int taps = filter.taps;
  const ptrdiff_t pitch = filter.pitch;
  for (int i = 0; i < count; i += kLanes) {
    auto sum = hn::Zero(d);
    for (int tap = 0; tap < taps; ++tap) {
      const int32_t* first = entries + tap * pitch + i;
      const auto entry = hn::LoadU(ints, first);
      const auto indices = hn::ShiftRight<Resampling::kIndexShift>(entry);
      const auto weights = hn::ConvertTo(d, hn::And(entry, hn::Set(ints, Resampling::kWeightMask)));
      if constexpr (kUpsamples) {
        const int start = index_of(*first);
        const auto lanes = hn::IndicesFromVec(d, hn::Sub(indices, hn::Set(ints, start)));
        sum = hn::MulAdd(hn::TableLookupLanes(hn::LoadU(d, from + start), lanes), weights, sum);
      } else {
        sum = hn::MulAdd(hn::GatherIndex(d, from, indices), weights, sum);
      }
    }
    hn::StoreU(sum, d, to + i);
  }
}

class RowConverter {
 public:
  RowConverter(const Convert& convert, Workspace& workspace)
      : convert_(convert),
        resampling_(*convert.resampling),
        from_(*convert.from.format),
        to_(*convert.to.format),
        source_(map_planes(convert.from, Access::read)),
        target_(map_planes(convert.to, Access::write)),
        length_(round_up(std::max(convert.from.size.width, convert.to.size.width), kWords) +
                kRowSlack),
        opaque_(workspace.take<uint16_t>(length_)),
        samples_(workspace.take_per_thread<uint16_t>(2 * 4 * length_)),
        sums_(workspace.take_per_thread<int32_t>(4 * length_)),
        codes_(workspace.take_per_thread<uint16_t>(4 * length_)),
        values_(workspace.take_per_thread<float>(5 * length_)) {
    std::fill_n(opaque_, length_, to_.max_code());
    for (int plane = 0; plane < from_.plane_count(); ++plane) {
      source_samples_[plane] = from_.layout(plane).row_samples(convert.from.size);
    }
    for (int plane = 0; plane < to_.plane_count(); ++plane) layouts_[plane] = to_.layout(plane);
    const ColourMatrix matrix = convert.matrix();
    const Codes black = encode_colour(0, to_, convert.to.colorimetry);
    for (int c = 0; c < to_.component_count; ++c) {
      if (c == kAlpha && !convert.copies_alpha()) continue;
      Recipe& recipe = recipes_[c];
      if (c == kAlpha) {
        recipe.weights[kAlpha] = static_cast<float>(to_.max_code()) / from_.max_code();
      } else {
        std::copy_n(matrix[c].begin(), 3, recipe.weights.begin());
        recipe.constant = matrix[c][3];
        recipe.multiplies = convert.multiplies();
        recipe.black = black[c];
        recipe.margin = convert.margin();
      }
      const int kind = Resampling::kind_of(to_.components[c]);
      const int source = Resampling::kind_of(from_.components[c]);
      recipe.copies = convert.keeps_codes() && !recipe.multiplies &&
                      resampling_.across[kind][source].copies &&
                      resampling_.down[kind][source].copies;
      recipe.wanted = true;
    }
  }

  // Writes row y of each plane that has this shift.
  void run_row(int shift_y, int y, int thread) const {
    std::array<const uint16_t*, 4> rows{nullptr, nullptr, nullptr, opaque_};
    for (int kind = 0; kind < 2; ++kind) make_components(kind, shift_y, y, thread, rows);
    for (int plane = 0; plane < kMaxPlanes; ++plane) {
      const PlaneLayout& layout = layouts_[plane];
      if (layout.group_samples == 0 || layout.shift_y != shift_y) continue;
      const int groups = divide_up(convert_.to.size.width, layout.group_pixels);
      pack_words(layout.packing, weave_components(layout, rows, groups, samples_[thread]), 0,
                 groups * layout.group_samples, target_[plane][y]);
    }
  }

 private:
  // How a component of the target is made.
  struct Recipe {
    bool wanted = false;
    bool copies = false;
    std::array<float, 4> weights{};
    float constant = 0;
    bool multiplies = false;
    int black = 0;
    int margin = 0;

    bool reads(int source) const {
      return weights[source] != 0 || (multiplies && source == kAlpha);
    }
  };

  // Sets `rows` for the target's components of this kind.
  void make_components(int kind, int shift_y, int y, int thread,
                       std::array<const uint16_t*, 4>& rows) const {
    std::array<bool, 4> filtered{};
    int unpacked = -1;  // The planes whose samples are at hand, plainly and filtered down.
    int summed = -1;
    for (int c = 0; c < 4; ++c) {
      const Recipe& recipe = recipes_[c];
      const Component& target = to_.components[c];
      if (!recipe.wanted || Resampling::kind_of(target) != kind || target.shift_y != shift_y) {
        continue;
      }
      const int count = target.samples(convert_.to.size).width;
      uint16_t* codes = codes_[thread] + c * length_;
      if (recipe.copies) {
        const Component& source = from_.components[c];
        uint16_t* samples = source.step == 1 ? codes : samples_[thread];
        if (std::exchange(unpacked, source.plane) != source.plane) unpack(source.plane, y, samples);
        split_component(samples, source, count, codes);
      } else {
        for (int k = 0; k < 4; ++k) {
          if (!recipe.reads(k) || std::exchange(filtered[k], true)) continue;
          const Component& source = from_.components[k];
          if (std::exchange(summed, source.plane) != source.plane)
            filter_down(kind, source, y, thread);
          resample(kind, k, count, thread);
          unpacked = -1;
        }
        combine(recipe, values_[thread], count, codes);
      }
      codes[count] = codes[count - 1];
      rows[c] = codes;
    }
  }

  void unpack(int plane, int y, uint16_t* samples) const {
    unpack_samples(from_.packing, source_[plane][y], 0, source_samples_[plane], samples);
  }

  uint16_t* columns_of(int thread) const { return samples_[thread] + 4 * length_; }

  // Fills columns_of() with the samples of the component's plane.
  void filter_down(int kind, const Component& source, int y, int thread) const {
    const Filter& filter = resampling_.down[kind][Resampling::kind_of(source)];
    const int count = source_samples_[source.plane];
    const int bits = fixed::fraction_bits(from_);
    uint16_t* HWY_RESTRICT samples = samples_[thread];
    uint16_t* HWY_RESTRICT columns = columns_of(thread);
    if (filter.taps == 1) {
      unpack(source.plane, index_of(resampling_.taps(filter, 0)[y]), samples);
      for (int i = 0; i < count; i += kWords) {
        hn::StoreU(hn::ShiftLeftSame(hn::LoadU(Halves(), samples + i), bits), Halves(),
                   columns + i);
      }
      return;
    }
    const Ints d;
    const int dropped = Resampling::kWeightBits - bits;
    int32_t* HWY_RESTRICT sums = sums_[thread];
    for (int tap = 0, last = filter.taps - 1; tap <= last; ++tap) {
      const uint32_t entry = resampling_.taps(filter, tap)[y];
      const auto weight = hn::Set(d, entry & Resampling::kWeightMask);
      unpack(source.plane, index_of(entry), samples);
      for (int i = 0; i < count; i += kLanes) {
        const auto sum = hn::Add(tap == 0 ? hn::Set(d, 1 << (dropped - 1)) : hn::LoadU(d, sums + i),
                                 hn::Mul(load_ints(samples + i), weight));
        if (tap == last) {
          store_narrow(hn::ShiftRightSame(sum, dropped), columns + i);
        } else {
          hn::StoreU(sum, d, sums + i);
        }
      }
    }
  }

  // From columns_of() into the component's row of `values_`, in its own codes.
  void resample(int kind, int index, int count, int thread) const {
    const Floats d;
    const Component& source = from_.components[index];
    const Filter& filter = resampling_.across[kind][Resampling::kind_of(source)];
    const int width = source.samples(convert_.from.size).width;
    const uint16_t* columns = split_component(columns_of(thread), source, width, samples_[thread]);
    float* result = values_[thread] + index * length_;
    float* floats = filter.copies ? result : values_[thread] + 4 * length_;
    const int bits = fixed::fraction_bits(from_) + (filter.copies ? 0 : Resampling::kWeightBits);
    const auto scale = hn::Set(d, 1 / static_cast<float>(1 << bits));
    for (int i = 0; i < width; i += kLanes) {
      hn::StoreU(hn::Mul(hn::ConvertTo(d, load_ints(columns + i)), scale), d, floats + i);
    }
    if (filter.copies) return;
    (filter.upsamples ? &filter_across<true> : &filter_across<false>)(resampling_, filter, floats,
                                                                      count, result);
  }

  void combine(const Recipe recipe, const float* values, int count,
               uint16_t* HWY_RESTRICT to) const {
    const Floats d;
    const size_t length = length_;
    const auto low = hn::Set(d, recipe.margin);
    const auto high = hn::Set(d, to_.max_code() - recipe.margin);
    const auto per_alpha = hn::Set(d, 1.0F / from_.max_code());
    for (int i = 0; i < count; i += kLanes) {
      auto value = hn::Set(d, recipe.constant);
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) {
        if (recipe.weights[k] == 0) continue;
        value =
            hn::MulAdd(hn::LoadU(d, values + k * length + i), hn::Set(d, recipe.weights[k]), value);
      }
      if (recipe.multiplies) {
        value = mix(hn::Set(d, recipe.black), value,
                    hn::Mul(hn::LoadU(d, values + kAlpha * length + i), per_alpha));
      }
      store_narrow(nearest(hn::Clamp(value, low, high)), to + i);
    }
  }

  const Convert& convert_;
  const Resampling& resampling_;
  const Format& from_;
  const Format& to_;
  std::array<Rows, kMaxPlanes> source_, target_;
  std::array<int, kMaxPlanes> source_samples_{};
  std::array<PlaneLayout, kMaxPlanes> layouts_{};
  std::array<Recipe, 4> recipes_{};
  size_t length_;  // Of a row of one component.
  uint16_t* opaque_;
  Workspace::PerThread<uint16_t> samples_;
  Workspace::PerThread<int32_t> sums_;
  Workspace::PerThread<uint16_t> codes_;
  Workspace::PerThread<float> values_;
};

void run_convert(const Convert& convert, Workspace& workspace) {
  const RowConverter converter(convert, workspace);
  const Format& format = *convert.to.format;
  // Component 0 has every row, and component 1 the fewer rows if any has.
  for (int shift = 0; shift <= format.components[1].shift_y; ++shift) {
    workspace.pool.run_ranges(convert.to.rows(format.components[shift].plane),
                              grain_for(size_t{4} * convert.to.size.width),
                              [&](int begin, int end, int thread) HWY_ATTR {
                                for (int y = begin; y < end; ++y)
                                  converter.run_row(shift, y, thread);
                              });
  }
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_KERNEL(Convert, run_convert)
