// Layers that compute each value from a few others of the same channel: Elementwise and Resize.
#include <vector>

#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/elementwise.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include <hwy/contrib/math/math-inl.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

template <class D>
HWY_INLINE hn::Vec<D> logistic(D d, hn::Vec<D> x) {
  // The result is within 1e-13 of 0 or 1 by then, and further out lie the slow subnormals.
  const auto limit = hn::Set(d, 30.0F);
  const auto one = hn::Set(d, 1.0F);
  const auto exponent = hn::Min(limit, hn::Max(hn::Neg(limit), hn::Neg(x)));
  return hn::Div(one, hn::Add(one, hn::Exp(d, exponent)));
}

template <bool kLogistic>
void combine(const BoundLayer& shared_layer, int begin, int end) {
  const BoundLayer layer = shared_layer;
  const Activate before(layer.before, layer.before_bounds);
  const Activate after(layer.after, layer.after_bounds);
  const auto pixel_of = [](const View& view, int pixel) -> const float* {
    return view.data == nullptr ? nullptr : view.pixel(view.pixels() == 1 ? 0 : pixel);
  };
  for (int pixel = begin; pixel < end; ++pixel) {
    const float* input = layer.input.pixel(pixel);
    const float* operand = pixel_of(layer.operand, pixel);
    const float* residual = pixel_of(layer.residual, pixel);
    float* output = layer.output.pixel(pixel);
    for_each_vector(layer.output.pitch, [&](auto d, int i) HWY_ATTR {
      auto value = hn::LoadU(d, input + i);
      if (operand != nullptr) value = hn::Mul(value, hn::LoadU(d, operand + i));
      if (kLogistic) {
        value = logistic(d, value);
      } else if (before.clamps) {
        value = before.clamp(d, value);
      } else if (before.swishes) {
        value = Activate::swish(d, value);
      }
      if (residual != nullptr) value = hn::Add(value, hn::LoadU(d, residual + i));
      hn::StoreU(after.clamps ? after.clamp(d, value) : value, d, output + i);
    });
  }
}

// Without broadcasting, pixels mean nothing, and narrow ones would leave lanes empty.
BoundLayer with_wide_pixels(BoundLayer layer) {
  const std::array views{&layer.input, &layer.operand, &layer.residual, &layer.output};
  const int pixels = layer.output.pixels();
  for (const View* view : views) {
    if (view->data != nullptr && view->pixels() != pixels) return layer;
  }
  int merged = 1;
  while (merged * layer.output.pitch < 16 * kLanes && pixels % (2 * merged) == 0) merged *= 2;
  for (View* view : views) {
    view->height = 1;
    view->width = pixels / merged;
    view->pitch *= merged;
  }
  return layer;
}

Step prepare_elementwise(const BoundLayer& bound) {
  return [layer = with_wide_pixels(bound)](Workspace& workspace) HWY_ATTR {
    auto* const kernel = layer.before == Activation::logistic ? &combine<true> : &combine<false>;
    workspace.pool.run_ranges(layer.output.pixels(), grain_for(size_t{4} * layer.output.pitch),
                              [&](int begin, int end, int /*thread*/)
                                  HWY_ATTR { kernel(layer, begin, end); });
  };
}

void resize_row(const BoundLayer& layer, const Tap& down, const std::vector<Tap>& columns, int y,
                float* HWY_RESTRICT between) {
  const int pitch = layer.input.pitch;
  const float* upper = layer.input.row(down.first);
  const float* lower = layer.input.row(down.second);
  for_each_vector(layer.input.width * pitch, [&](auto d, int i) HWY_ATTR {
    hn::StoreU(mix(hn::LoadU(d, upper + i), hn::LoadU(d, lower + i), hn::Set(d, down.weight)), d,
               between + i);
  });
  const Epilogue epilogue(layer);
  size_t offset = columns.size() * y * pitch;
  for (const Tap across : columns) {
    const float* left = between + static_cast<size_t>(across.first) * pitch;
    const float* right = between + static_cast<size_t>(across.second) * pitch;
    for_each_vector(pitch, [&](auto d, int i) HWY_ATTR {
      epilogue.store_one(
          d, mix(hn::LoadU(d, left + i), hn::LoadU(d, right + i), hn::Set(d, across.weight)),
          offset + i);
    });
    offset += pitch;
  }
}

Step prepare_resize(const BoundLayer& layer, const Resize& resize) {
  std::vector<Tap> columns(layer.output.width);
  for (int x = 0; x < layer.output.width; ++x) columns[x] = resize.tap(resize.x, x);
  return [layer, columns, resize](Workspace& workspace) HWY_ATTR {
    const size_t pitch = layer.input.pitch;
    const auto between = workspace.take_per_thread<float>(layer.input.width * pitch);
    workspace.pool.run_ranges(layer.output.height, grain_for(4 * columns.size() * pitch),
                              [&](int begin, int end, int thread) HWY_ATTR {
                                for (int y = begin; y < end; ++y) {
                                  resize_row(layer, resize.tap(resize.y, y), columns, y,
                                             between[thread]);
                                }
                              });
  };
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(prepare_elementwise);
HWY_EXPORT(prepare_resize);

Step prepare(const BoundLayer& layer, const Elementwise& /*op*/) {
  return HWY_DYNAMIC_DISPATCH(prepare_elementwise)(layer);
}

Step prepare(const BoundLayer& layer, const Resize& resize) {
  return HWY_DYNAMIC_DISPATCH(prepare_resize)(layer, resize);
}

}  // namespace cameo::cpu
#endif
