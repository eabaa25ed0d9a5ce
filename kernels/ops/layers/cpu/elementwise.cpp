// Layers that compute each value from a few others of the same channel: Elementwise and Resize.
#include <numbers>
#include <span>
#include <vector>

#include "kernels/ops/layers/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/layers/cpu/elementwise.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include <hwy/contrib/math/math-inl.h>

#include "kernels/ops/layers/cpu/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// Returns 1 + exp(-x), near enough for a logistic that is within 2e-7.
template <class D>
HWY_INLINE hn::Vec<D> logistic_divisor(D d, hn::Vec<D> x) {
  // A logistic is within 1e-13 of 0 or 1 by then, and further out lie the slow subnormals.
  const auto exponent =
      hn::Min(hn::Set(d, 44.0F),
              hn::Max(hn::Set(d, -44.0F), hn::Mul(x, hn::Set(d, -std::numbers::log2e_v<float>))));
  // Adding this rounds to a whole number, and leaves it in the low bits with an exponent's bias.
  const auto shifter = hn::Set(d, 0x1.8p23F + 127);
  const auto shifted = hn::Add(exponent, shifter);
  const auto rest = hn::Sub(exponent, hn::Sub(shifted, shifter));
  // The minimax polynomial for a power of 2 from -0.5 to 0.5.
  auto series = hn::Set(d, 0.00132647272F);
  for (const float term : {0.00967151281F, 0.0555073374F, 0.240222421F, 0.693146978F, 1.0F})
    series = hn::MulAdd(series, rest, hn::Set(d, term));
  const auto power = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<D>(), shifted));
  return hn::MulAdd(series, hn::BitCast(d, power), hn::Set(d, 1.0F));
}

// One that needs its own pass.
template <Activation kActivation, class D>
HWY_INLINE hn::Vec<D> activated(D d, hn::Vec<D> x, float slope) {
  if constexpr (kActivation == Activation::leaky_relu)
    return hn::MulAdd(hn::Min(x, hn::Zero(d)), hn::Set(d, slope), hn::Max(x, hn::Zero(d)));
  return hn::Div(kActivation == Activation::swish ? x : hn::Set(d, 1.0F), logistic_divisor(d, x));
}

// One pixel is repeated over a stretch of the band, so that narrow pixels fill whole vectors.
struct Operand {
  Operand(const View& view, const BoundLayer& layer, int row, const float* repeated)
      : repeats(view.exists() && view.pixels() != layer.output.pixels()),
        data(!view.exists() ? nullptr
             : repeats      ? repeated
                            : view.row(row)) {}

  const float* at(size_t first) const { return data == nullptr || repeats ? data : data + first; }

  bool repeats;
  const float* data;
};

// kBefore is an activation that needs its own pass, or none for any other.
template <Activation kBefore>
void combine(const BoundLayer& layer, const Band& band, int stretch) {
  const Activate before(layer.before, layer.before_bounds);
  const Activate after(layer.after, layer.after_bounds);
  const float slope = layer.before_bounds.low;
  const Operand operands(layer.operand, layer, band.begin, band.setup);
  const Operand residuals(layer.residual, layer, band.begin, band.setup + stretch);
  const float* input = layer.input.row(band.begin);
  float* output = layer.output.row(band.begin);
  const size_t total = (band.end - band.begin) * layer.output.row_floats();
  size_t first = 0;
  if (kBefore != Activation::none && !layer.operand.exists() && !residuals.repeats &&
      !after.clamps) {
    // Each vector is one long chain of dependent steps, so several go side by side.
    constexpr int kVectors = 4;
    const Floats d;
    for (; first + kVectors * kLanes <= total; first += kVectors * kLanes) {
      hn::Vec<Floats> values[kVectors];
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i, input += kLanes)
        values[i] = activated<kBefore>(d, hn::LoadU(d, input), slope);
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i, output += kLanes) {
        if (residuals.data != nullptr)
          values[i] = hn::Add(values[i], hn::LoadU(d, residuals.data + first + i * kLanes));
        hn::StoreU(values[i], d, output);
      }
    }
  }
  for (; first < total; first += stretch, input += stretch, output += stretch) {
    const float* operand = operands.at(first);
    const float* residual = residuals.at(first);
    for_each_vector(
        static_cast<int>(std::min<size_t>(stretch, total - first)), [=](auto d, int i) HWY_ATTR {
          auto value = hn::LoadU(d, input + i);
          const bool fuses = kBefore == Activation::none && !before.clamps && !before.swishes &&
                             operand != nullptr && residual != nullptr;
          if (fuses) {
            value = hn::MulAdd(value, hn::LoadU(d, operand + i), hn::LoadU(d, residual + i));
          } else {
            if (operand != nullptr) value = hn::Mul(value, hn::LoadU(d, operand + i));
            if constexpr (kBefore != Activation::none) {
              value = activated<kBefore>(d, value, slope);
            } else if (before.clamps) {
              value = before.clamp(d, value);
            } else if (before.swishes) {
              value = before.swish(d, value);
            }
            if (residual != nullptr) value = hn::Add(value, hn::LoadU(d, residual + i));
          }
          hn::StoreU(after.clamps ? after.clamp(d, value) : value, d, output + i);
        });
  }
}

RowKernel prepare_elementwise(const BoundLayer& shape, const Elementwise& /*op*/) {
  constexpr int kLeastStretch = 256;
  const int pitch = shape.output.pitch;
  const int pixels = std::min(round_up(divide_up(kLeastStretch, pitch), kQuad), shape.output.width);
  const int stretch = pixels * pitch;
  auto* kernel = &combine<Activation::none>;
  if (shape.before == Activation::logistic) kernel = &combine<Activation::logistic>;
  if (shape.before == Activation::swish) kernel = &combine<Activation::swish>;
  if (shape.before == Activation::leaky_relu) kernel = &combine<Activation::leaky_relu>;
  // Row by row, so that each float has the same place in its vector whatever the band is.
  const auto run = [kernel, stretch](const BoundLayer& layer, const Band& band) HWY_ATTR {
    for (int y = band.begin; y < band.end; ++y)
      kernel(layer, {y, y + 1, nullptr, band.setup}, stretch);
  };
  const auto repeat = [pixels](const BoundLayer& layer, float* to) HWY_ATTR {
    for (const View* view : {&layer.operand, &layer.residual}) {
      const bool repeats = view->exists() && view->pixels() != layer.output.pixels();
      for (int i = 0; i < pixels; ++i, to += layer.output.pitch) {
        if (repeats) std::copy_n(view->data, view->pitch, to);
      }
    }
  };
  return {run, size_t{4} * pitch, 0, repeat, size_t{2} * stretch};
}

// kPitch is the pitch, or 0.
template <int kPitch>
void spread_row(const float* HWY_RESTRICT between, std::span<const Tap> columns, int pitch,
                const Epilogue& shared) {
  const Epilogue epilogue = shared;
  const auto pixel = [&](auto d, const Tap& across, int i) HWY_ATTR {
    return mix(hn::LoadU(d, between + across.first + i), hn::LoadU(d, between + across.second + i),
               hn::Set(d, across.weight));
  };
  constexpr int kPixels = 4;
  size_t x = 0;
  for (; x + kPixels <= columns.size(); x += kPixels) {
    for_each_vector(kPitch != 0 ? kPitch : pitch, [&](auto d, int i) HWY_ATTR {
      hn::Vec<decltype(d)> tile[kPixels];
#pragma GCC unroll 4
      for (int p = 0; p < kPixels; ++p) tile[p] = pixel(d, columns[x + p], i);
      epilogue.store<kPixels, 1>(d, tile, x * pitch + i);
    });
  }
  for (; x < columns.size(); ++x) {
    for_each_vector(pitch, [&](auto d, int i) HWY_ATTR {
      epilogue.store_one(d, pixel(d, columns[x], i), x * pitch + i);
    });
  }
}

RowKernel prepare_resize(const BoundLayer& shape, const Resize& resize) {
  const int pitch = shape.input.pitch;
  std::vector<Tap> columns(shape.output.width);  // In floats.
  for (int x = 0; x < shape.output.width; ++x) {
    const Tap tap = resize.tap(resize.x, x);
    columns[x] = {tap.first * pitch, tap.second * pitch, tap.weight};
  }
  const auto run = [columns, resize, pitch](const BoundLayer& layer, const Band& band) HWY_ATTR {
    float* HWY_RESTRICT between = band.scratch;
    for (int y = band.begin; y < band.end; ++y) {
      const Tap down = resize.tap(resize.y, y);
      const float* upper = layer.input.row(down.first);
      const float* lower = layer.input.row(down.second);
      for_each_vector(layer.input.width * pitch, [=](auto d, int i) HWY_ATTR {
        hn::StoreU(mix(hn::LoadU(d, upper + i), hn::LoadU(d, lower + i), hn::Set(d, down.weight)),
                   d, between + i);
      });
      (pitch == 8 ? spread_row<8> : spread_row<0>)(between, columns, pitch, Epilogue(layer, y));
    }
  };
  return {run, size_t{4} * pitch, shape.input.row_floats()};
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_LAYER(Elementwise, prepare_elementwise)
CAMEO_EXPORT_LAYER(Resize, prepare_resize)
