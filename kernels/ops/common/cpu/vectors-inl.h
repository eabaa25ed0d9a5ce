// What the tensor kernels share. It is compiled once for each instruction set.
#if defined(CAMEO_CPU_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_VECTORS_INL_H
#undef CAMEO_CPU_VECTORS_INL_H
#else
#define CAMEO_CPU_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/core/workspace.h"
#include "kernels/ops/common/cpu/dispatch.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));
inline constexpr int kRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 16 : 32;
inline constexpr int kLineFloats = 16;  // Of the cache.

template <int kCount>
using SomeFloats = hn::CappedTag<float, kCount>;

// Calls body(tag, first) on vectors that cover `count` floats, which is a multiple of a quad.
template <class Body>
HWY_INLINE void for_each_vector(int count, const Body& body) {
  int first = 0;
  for (; first + kLanes <= count; first += kLanes) body(Floats(), first);
  if constexpr (kLanes > 8) {
    if (first + 8 <= count) {
      body(SomeFloats<8>(), first);
      first += 8;
    }
  }
  if constexpr (kLanes > kQuad) {
    if (first < count) body(SomeFloats<kQuad>(), first);
  }
}

// Keeps a pointer that steps through an unrolled loop in one register. Left alone, the compiler
// computes an offset for each step beforehand, and keeps those in memory.
template <class T>
HWY_INLINE void pin(T*& pointer) {
  asm("" : "+r"(pointer));
}

// sum += a * b. GCC neither reorders these, nor overwrites a factor instead of the sum.
template <class V>
HWY_INLINE void add_product_in_order(V& sum, V a, V b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && HWY_COMPILER_GCC_ACTUAL
  auto raw = sum.raw;
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
  sum = V{raw};
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}

// The same, for loops that fill the registers with sums. With only 16 registers, GCC's own order
// leaves some of the sums in memory.
template <class V>
HWY_INLINE void add_product(V& sum, V a, V b) {
  if constexpr (HWY_TARGET == HWY_AVX2) {
    add_product_in_order(sum, a, b);
  } else {
    sum = hn::MulAdd(a, b, sum);
  }
}

template <class V>
HWY_INLINE V mix(V from, V to, V weight) {
  return hn::MulAdd(hn::Sub(to, from), weight, from);
}

// To 0..1, with NaN as 0.
template <class D>
HWY_INLINE hn::Vec<D> clamp_units(D d, hn::Vec<D> value) {
  // These processors' maximum is its second operand if the first is NaN.
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3) {
    return hn::Min(hn::Max(value, hn::Zero(d)), hn::Set(d, 1.0F));
  }
  return hn::IfThenElseZero(hn::Gt(value, hn::Zero(d)), hn::Min(value, hn::Set(d, 1.0F)));
}

// The nearest integers to values from 0 to 65535. Adding 2^23 leaves them in a float's low bits,
// which costs a third of Highway's conversions, with their care for every range.
class Rounded {
 public:
  explicit HWY_INLINE Rounded(hn::Vec<Floats> values)
      : shifted_(hn::Add(values, hn::Set(Floats(), kShift))) {}

  HWY_INLINE hn::Vec<Floats> value() const { return hn::Sub(shifted_, hn::Set(Floats(), kShift)); }
  // Not for bytes: Highway 1.0.3 truncates to those wrongly on its newest AVX-512.
  HWY_INLINE void store(uint16_t* to) const {
    const hn::Rebind<uint16_t, Floats> d;
    hn::StoreU(hn::TruncateTo(d, hn::BitCast(hn::RebindToUnsigned<Floats>(), shifted_)), d, to);
  }

 private:
  static constexpr float kShift = 0x1p23F;
  hn::Vec<Floats> shifted_;
};

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
