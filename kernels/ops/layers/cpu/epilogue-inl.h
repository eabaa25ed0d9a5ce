// Applies activations and residuals to a layer's results. It is compiled for each instruction set.
#if defined(CAMEO_CPU_EPILOGUE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_EPILOGUE_INL_H
#undef CAMEO_CPU_EPILOGUE_INL_H
#else
#define CAMEO_CPU_EPILOGUE_INL_H
#endif

#include <limits>

#include "kernels/ops/common/cpu/vectors-inl.h"
#include "kernels/ops/layers/cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

// Any activation that needs no pass of its own.
struct Activate {
  Activate(Activation activation, Bounds bounds)
      : clamps(activation != Activation::none && is_clamp(activation)),
        swishes(activation == Activation::hard_swish),
        low(activation == Activation::clip ? bounds.low : 0),
        high(activation == Activation::clip    ? bounds.high
             : activation == Activation::relu6 ? 6
             : swishes                         ? 1
                                               : std::numeric_limits<float>::infinity()) {}

  template <class D>
  HWY_INLINE hn::Vec<D> clamp(D d, hn::Vec<D> x) const {
    return hn::Min(hn::Set(d, high), hn::Max(hn::Set(d, low), x));
  }

  template <class D>
  HWY_INLINE hn::Vec<D> swish(D d, hn::Vec<D> x) const {
    return hn::Mul(x, clamp(d, hn::MulAdd(x, hn::Set(d, slope), hn::Set(d, middle))));
  }

  bool clamps;
  bool swishes;
  float low;
  float high;
  // As constants, these and the bounds would keep registers from the loop before them.
  float slope = 1.0F / 6;
  float middle = 0.5F;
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
    if (before_.clamps) {
#pragma GCC unroll 32
      for (int i = 0; i < kCount; ++i) tile[i] = before_.clamp(d, tile[i]);
    } else if (before_.swishes) {
#pragma GCC unroll 32
      for (int i = 0; i < kCount; ++i) tile[i] = before_.swish(d, tile[i]);
    }
    if (residual_ != nullptr) {
      for_each_place<kPixels, kVectors>(d, residual_ + offset,
                                        [&](int i, const float* place) HWY_ATTR {
                                          tile[i] = hn::Add(tile[i], hn::LoadU(d, place));
                                        });
    }
    if (after_.clamps) {
#pragma GCC unroll 32
      for (int i = 0; i < kCount; ++i) tile[i] = after_.clamp(d, tile[i]);
    }
    for_each_place<kPixels, kVectors>(
        d, output_ + offset, [&](int i, float* place) HWY_ATTR { hn::StoreU(tile[i], d, place); });
  }

  template <class D>
  HWY_INLINE void store_one(D d, hn::Vec<D> value, size_t offset) const {
    store<1, 1>(d, &value, offset);
  }

  // Whether store() only clamps, if even that. A kernel may then do it by itself.
  bool is_plain() const { return !before_.swishes && residual_ == nullptr && !after_.clamps; }
  Bounds plain_bounds() const {
    constexpr float kEndless = std::numeric_limits<float>::infinity();
    return before_.clamps ? Bounds{before_.low, before_.high} : Bounds{-kEndless, kEndless};
  }
  float* output() const { return output_; }

 private:
  template <int kPixels, int kVectors, class D, class Float, class Visit>
  HWY_INLINE void for_each_place(D d, Float* pixel, const Visit& visit) const {
    const size_t pitch = pitch_;
#pragma GCC unroll 16
    for (int p = 0; p < kPixels; ++p, pixel += pitch) {
      if (kPixels > 1) pin(pixel);
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) visit(p * kVectors + v, pixel + v * hn::Lanes(d));
    }
  }

  Activate before_;
  Activate after_;
  const float* residual_;
  float* output_;
  size_t pitch_;
};

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
