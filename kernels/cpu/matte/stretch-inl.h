// Interpolates along rows of floats. It is compiled once for each instruction set.
#if defined(CAMEO_CPU_STRETCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_STRETCH_INL_H
#undef CAMEO_CPU_STRETCH_INL_H
#else
#define CAMEO_CPU_STRETCH_INL_H
#endif

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

using Ints = hn::RebindToSigned<Floats>;

// For each output, a sample and the weight of the one after it. The samples never go backwards.
struct Columns {
  Columns() = default;
  Columns(int count, Workspace& workspace)
      : first(workspace.take<int32_t>(count)), weight(workspace.take<float>(count)) {}

  // Output x gets axis.tap(x - origin), without a division for each.
  void fill(const Axis& axis, int origin, int begin, int end) const {
    const int64_t position = (begin - origin) * axis.step + axis.start;
    int64_t rest = (position % axis.unit + axis.unit) % axis.unit;
    int64_t index = (position - rest) / axis.unit;
    const int64_t whole = axis.step / axis.unit;
    const int64_t part = axis.step % axis.unit;
    const float scale = 1 / static_cast<float>(axis.unit);
    for (int x = begin; x < end; ++x) {
      first[x] = static_cast<int32_t>(std::clamp<int64_t>(index, 0, axis.count - 1));
      weight[x] = index >= 0 && index < axis.count - 1 ? static_cast<float>(rest) * scale : 0;
      const bool carry = rest + part >= axis.unit;
      rest += part - (carry ? axis.unit : 0);
      index += whole + (carry ? 1 : 0);
    }
  }

  int32_t* first = nullptr;
  float* weight = nullptr;
};

// The vector of outputs from x on. `row` starts at sample `skipped`. The sample after the last
// that is read must be finite, and a vector after that must exist.
HWY_INLINE hn::Vec<Floats> stretch(const float* row, int skipped, const Columns& columns, int x) {
  const Floats d;
  const Ints di;
  const int base = columns.first[x];
  const float* from = row + (base - skipped);
  const auto offsets = hn::Sub(hn::LoadU(di, columns.first + x), hn::Set(di, base));
  const auto weight = hn::LoadU(d, columns.weight + x);
  if (columns.first[x + kLanes - 1] - base >= kLanes) {
    return mix(hn::GatherIndex(d, from, offsets), hn::GatherIndex(d, from + 1, offsets), weight);
  }
  const auto lanes = hn::IndicesFromVec(d, offsets);
  return mix(hn::TableLookupLanes(hn::LoadU(d, from), lanes),
             hn::TableLookupLanes(hn::LoadU(d, from + 1), lanes), weight);
}

// Mixes two rows of a mask into `count` shares and a 0, and reads nothing beyond them.
HWY_INLINE void mix_shares(const float* upper, const float* lower, float weight, int count,
                           float* HWY_RESTRICT to) {
  const Floats d;
  if (count < kLanes) {
    for (int x = 0; x < count; ++x) {
      to[x] = clamp_share(upper[x]) + (clamp_share(lower[x]) - clamp_share(upper[x])) * weight;
    }
  } else {
    for (int next = 0; next < count; next += kLanes) {
      const int x = std::min(next, count - kLanes);
      hn::StoreU(mix(clamp_shares(d, hn::LoadU(d, upper + x)),
                     clamp_shares(d, hn::LoadU(d, lower + x)), hn::Set(d, weight)),
                 d, to + x);
    }
  }
  to[count] = 0;
}

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
