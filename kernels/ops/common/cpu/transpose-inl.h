// Transposes a square of floats. It is compiled once for each instruction set.
#if defined(CAMEO_CPU_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_TRANSPOSE_INL_H
#undef CAMEO_CPU_TRANSPOSE_INL_H
#else
#define CAMEO_CPU_TRANSPOSE_INL_H
#endif

#include "kernels/ops/common/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

using Square = hn::Vec<Floats>[kLanes];

// Four vectors, in each of their blocks of four lanes.
HWY_INLINE void transpose_blocks(hn::Vec<Floats>* HWY_RESTRICT rows) {
  const Floats d;
  const hn::Repartition<uint64_t, Floats> pairs;
  const auto a = hn::BitCast(pairs, hn::InterleaveLower(d, rows[0], rows[1]));
  const auto b = hn::BitCast(pairs, hn::InterleaveUpper(d, rows[0], rows[1]));
  const auto c = hn::BitCast(pairs, hn::InterleaveLower(d, rows[2], rows[3]));
  const auto e = hn::BitCast(pairs, hn::InterleaveUpper(d, rows[2], rows[3]));
  rows[0] = hn::BitCast(d, hn::InterleaveLower(pairs, a, c));
  rows[1] = hn::BitCast(d, hn::InterleaveUpper(pairs, a, c));
  rows[2] = hn::BitCast(d, hn::InterleaveLower(pairs, b, e));
  rows[3] = hn::BitCast(d, hn::InterleaveUpper(pairs, b, e));
}

// Takes kCount vectors as one sequence of groups of kCount floats, and gives vector i the ith float
// of each group.
template <int kCount>
HWY_INLINE void deal(hn::Vec<Floats>* HWY_RESTRICT rows) {
  const Floats d;
#pragma GCC unroll 4
  for (int step = 1; step < kCount; step *= 2) {
    hn::Vec<Floats> dealt[kCount];
#pragma GCC unroll 8
    for (int i = 0; i < kCount / 2; ++i) {
      dealt[i] = hn::ConcatEven(d, rows[2 * i + 1], rows[2 * i]);
      dealt[kCount / 2 + i] = hn::ConcatOdd(d, rows[2 * i + 1], rows[2 * i]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kCount; ++i) rows[i] = dealt[i];
  }
}

HWY_INLINE void transpose(Square& rows) {
  // ConcatEven takes two instructions on AVX2.
  if constexpr (kLanes == 2 * kQuad) {
    transpose_blocks(rows);
    transpose_blocks(rows + kQuad);
#pragma GCC unroll 4
    for (int i = 0; i < kQuad; ++i) {
      const auto lower = hn::ConcatLowerLower(Floats(), rows[kLanes / 2 + i], rows[i]);
      rows[kLanes / 2 + i] = hn::ConcatUpperUpper(Floats(), rows[kLanes / 2 + i], rows[i]);
      rows[i] = lower;
    }
  } else {
    deal<kLanes>(rows);
  }
}

// Between rows that lie the given numbers of floats apart.
HWY_INLINE void transpose(const float* from, ptrdiff_t from_pitch, float* to, ptrdiff_t to_pitch) {
  Square rows;
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) rows[i] = hn::LoadU(Floats(), from + i * from_pitch);
  transpose(rows);
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) hn::StoreU(rows[i], Floats(), to + i * to_pitch);
}

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
