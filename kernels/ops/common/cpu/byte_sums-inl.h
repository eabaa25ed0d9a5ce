// Sums columns of bytes without moving them between lanes. It is compiled once for each instruction
// set.
#if defined(CAMEO_CPU_BYTE_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_BYTE_SUMS_INL_H
#undef CAMEO_CPU_BYTE_SUMS_INL_H
#else
#define CAMEO_CPU_BYTE_SUMS_INL_H
#endif

#include <hwy/cache_control.h>

#include "kernels/ops/common/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

// The bytes of a vector. Byte 4 * i + k belongs to lane i of phase k.
inline constexpr int kBlockBytes = 4 * kLanes;
using Phases = std::array<hn::Vec<Ints>, 4>;

// More would overflow 16 bits.
inline constexpr int kMostSummedRows = 256;

// Meanwhile it fetches what lies `ahead` of each row.
HWY_INLINE Phases sum_bytes(const uint8_t* first, ptrdiff_t stride, int rows, ptrdiff_t ahead) {
  const hn::Repartition<uint16_t, Ints> d;
  auto both = hn::Zero(d);
  auto odd = hn::Zero(d);
#pragma GCC unroll 4
  for (int y = 0; y < rows; ++y, first += stride) {
    __builtin_prefetch(first + ahead, 0, 2);
    const auto pairs = hn::BitCast(d, hn::LoadU(hn::Repartition<uint8_t, Ints>(), first));
    both = hn::Add(both, pairs);
    odd = hn::Add(odd, hn::ShiftRight<8>(pairs));
  }
  const hn::RebindToUnsigned<Ints> du;
  const auto low = [&](auto sums) HWY_ATTR {
    return hn::And(hn::BitCast(Ints(), sums), hn::Set(Ints(), 0xffff));
  };
  const auto high = [&](auto sums) HWY_ATTR {
    return hn::BitCast(Ints(), hn::ShiftRight<16>(hn::BitCast(du, sums)));
  };
  const auto even = hn::Sub(both, hn::ShiftLeft<8>(odd));
  return {low(even), low(odd), high(even), high(odd)};
}

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
