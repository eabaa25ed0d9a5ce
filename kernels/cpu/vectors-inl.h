// What the tensor kernels share. It is compiled once for each instruction set.
#if defined(CAMEO_CPU_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_VECTORS_INL_H
#undef CAMEO_CPU_VECTORS_INL_H
#else
#define CAMEO_CPU_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <limits>

#include "kernels/cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));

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

template <class V>
HWY_INLINE V mix(V from, V to, V weight) {
  return hn::MulAdd(hn::Sub(to, from), weight, from);
}

// To 0..1, with NaN as 0.
template <class D>
HWY_INLINE hn::Vec<D> clamp_shares(D d, hn::Vec<D> value) {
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
  HWY_INLINE void store(uint16_t* to) const {
    const hn::Rebind<uint16_t, Floats> d;
    hn::StoreU(hn::TruncateTo(d, hn::BitCast(hn::RebindToUnsigned<Floats>(), shifted_)), d, to);
  }

 private:
  static constexpr float kShift = 0x1p23F;
  hn::Vec<Floats> shifted_;
};

// Any activation but the logistic.
struct Activate {
  Activate(Activation activation, Bounds bounds)
      : clamps(activation != Activation::none && is_clamp(activation)),
        swishes(activation == Activation::hard_swish),
        low(activation == Activation::clip ? bounds.low : 0),
        high(activation == Activation::clip    ? bounds.high
             : activation == Activation::relu6 ? 6
                                               : std::numeric_limits<float>::infinity()) {}

  template <class D>
  HWY_INLINE hn::Vec<D> clamp(D d, hn::Vec<D> x) const {
    return hn::Min(hn::Set(d, high), hn::Max(hn::Set(d, low), x));
  }

  template <class D>
  static HWY_INLINE hn::Vec<D> swish(D d, hn::Vec<D> x) {
    const auto gate = hn::MulAdd(x, hn::Set(d, 1.0F / 6), hn::Set(d, 0.5F));
    return hn::Mul(x, hn::Min(hn::Set(d, 1.0F), hn::Max(hn::Zero(d), gate)));
  }

  bool clamps;
  bool swishes;
  float low;
  float high;
};

// Applies a layer's epilogue to results that are still in registers, and stores them.
class Epilogue {
 public:
  // Offsets count from the start of this row.
  Epilogue(const BoundLayer& layer, int row)
      : before_(layer.before, layer.before_bounds),
        after_(layer.after, layer.after_bounds),
        residual_(layer.residual.exists() ? layer.residual.row(row) : nullptr),
        output_(layer.output.row(row)),
        pitch_(layer.output.pitch) {}

  // tile[p * kVectors + v] belongs at `offset`, p pixels and v vectors on.
  template <int kPixels, int kVectors, class D>
  HWY_INLINE void store(D d, hn::Vec<D>* HWY_RESTRICT tile, size_t offset) const {
    constexpr int kCount = kPixels * kVectors;
    const size_t pitch = pitch_;
    const size_t lanes = hn::Lanes(d);
    if (before_.clamps) {
#pragma GCC unroll 32
      for (int i = 0; i < kCount; ++i) tile[i] = before_.clamp(d, tile[i]);
    } else if (before_.swishes) {
#pragma GCC unroll 32
      for (int i = 0; i < kCount; ++i) tile[i] = Activate::swish(d, tile[i]);
    }
    if (residual_ != nullptr) {
      const float* residual = residual_ + offset;
#pragma GCC unroll 32
      for (int i = 0; i < kCount; ++i) {
        tile[i] =
            hn::Add(tile[i], hn::LoadU(d, residual + i / kVectors * pitch + i % kVectors * lanes));
      }
    }
    if (after_.clamps) {
#pragma GCC unroll 32
      for (int i = 0; i < kCount; ++i) tile[i] = after_.clamp(d, tile[i]);
    }
    float* output = output_ + offset;
#pragma GCC unroll 32
    for (int i = 0; i < kCount; ++i) {
      hn::StoreU(tile[i], d, output + i / kVectors * pitch + i % kVectors * lanes);
    }
  }

  template <class D>
  HWY_INLINE void store_one(D d, hn::Vec<D> value, size_t offset) const {
    store<1, 1>(d, &value, offset);
  }

 private:
  Activate before_;
  Activate after_;
  const float* residual_;
  float* output_;
  size_t pitch_;
};

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
