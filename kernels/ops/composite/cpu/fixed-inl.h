// cameo::fixed on vectors. It is compiled once for each instruction set.
#if defined(CAMEO_CPU_COMPOSITE_FIXED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_COMPOSITE_FIXED_INL_H
#undef CAMEO_CPU_COMPOSITE_FIXED_INL_H
#else
#define CAMEO_CPU_COMPOSITE_FIXED_INL_H
#endif

#include "kernels/ops/common/cpu/prefetch.h"
#include "kernels/ops/common/cpu/vectors-inl.h"
#include "kernels/ops/composite/commands.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

using Words = hn::ScalableTag<int16_t>;
using Halves = hn::ScalableTag<uint16_t>;
inline constexpr int kWords = 2 * kLanes;

// No wider than a row of a tile.
using TileWords = hn::CappedTag<int16_t, Matte::kTile>;
using TileHalves = hn::RebindToUnsigned<TileWords>;
inline constexpr int kTileWords = static_cast<int>(hn::MaxLanes(TileWords()));

template <class V>
HWY_INLINE V lerp(V from, V to, V alpha) {
  return hn::Add(from, hn::MulFixedPoint15(hn::Sub(to, from), alpha));
}

// One value for each lane of floats.
HWY_INLINE hn::Vec<Ints> load_ints(const uint16_t* from) {
  return hn::PromoteTo(Ints(), hn::LoadU(hn::Rebind<uint16_t, Ints>(), from));
}

template <class T>
HWY_INLINE void store_narrow(hn::Vec<Ints> values, T* to) {
  const hn::Rebind<T, Ints> d;
  hn::StoreU(hn::DemoteTo(d, values), d, to);
}

// Of values that are not negative.
HWY_INLINE hn::Vec<Ints> nearest(hn::Vec<Floats> values) {
  return hn::ConvertTo(Ints(), hn::Add(values, hn::Set(Floats(), 0.5F)));
}

// A vector's sources mostly lie within one or two vectors, and a shuffle is several times faster
// than a gather.
template <int kWindows>
HWY_INLINE hn::Vec<Floats> look_up(const float* from, hn::Vec<Ints> indices) {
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

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
