// Layers that reduce pixels: Pool and Mean.
#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pool.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

void pool_row(const BoundLayer& layer, const Pool& pool, int y) {
  const View& in = layer.input;
  const Window& window = pool.window;
  const Epilogue epilogue(layer);
  const int top = std::max(y * window.stride_y - window.top, 0);
  const int bottom = std::min(y * window.stride_y - window.top + window.height, in.height);
  for (int x = 0; x < layer.output.width; ++x) {
    const int left = std::max(x * window.stride_x - window.left, 0);
    const int right = std::min(x * window.stride_x - window.left + window.width, in.width);
    const auto count = static_cast<float>((bottom - top) * (right - left));
    for_each_vector(in.pitch, [&](auto d, int i) HWY_ATTR {
      auto result = hn::Set(d, pool.maximum ? std::numeric_limits<float>::lowest() : 0.0F);
      for (int in_y = top; in_y < bottom; ++in_y) {
        for (int in_x = left; in_x < right; ++in_x) {
          const auto value = hn::LoadU(d, in.pixel(in_y * in.width + in_x) + i);
          result = pool.maximum ? hn::Max(result, value) : hn::Add(result, value);
        }
      }
      if (!pool.maximum) result = hn::Div(result, hn::Set(d, count));
      epilogue.store_one(d, result, static_cast<size_t>(y * layer.output.width + x) * in.pitch + i);
    });
  }
}

Step prepare_pool(const BoundLayer& layer, const Pool& pool) {
  return [layer, pool](Workspace& workspace) HWY_ATTR {
    const size_t cost = layer.output.floats() / layer.output.height * pool.window.taps();
    workspace.pool.run_ranges(layer.output.height, grain_for(cost),
                              [&](int begin, int end, int /*thread*/) HWY_ATTR {
                                for (int y = begin; y < end; ++y) pool_row(layer, pool, y);
                              });
  };
}

// Adds `count` pixels to `sums`. Four chains of additions hide their latency.
void accumulate(const float* pixels, int count, int pitch, float* sums) {
  const ptrdiff_t step = pitch;
  for_each_vector(pitch, [&](auto d, int i) HWY_ATTR {
    auto a = hn::LoadU(d, sums + i);
    auto b = hn::Zero(d);
    auto c = b;
    auto e = b;
    int p = 0;
    for (; p + 4 <= count; p += 4) {
      const float* from = pixels + p * step + i;
      a = hn::Add(a, hn::LoadU(d, from));
      b = hn::Add(b, hn::LoadU(d, from + step));
      c = hn::Add(c, hn::LoadU(d, from + 2 * step));
      e = hn::Add(e, hn::LoadU(d, from + 3 * step));
    }
    for (; p < count; ++p) a = hn::Add(a, hn::LoadU(d, pixels + p * step + i));
    hn::StoreU(hn::Add(hn::Add(a, b), hn::Add(c, e)), d, sums + i);
  });
}

// Chunks of a fixed size make the order of the sum independent of the threads.
Step prepare_mean(const BoundLayer& layer) {
  return [layer](Workspace& workspace) HWY_ATTR {
    constexpr int kChunk = 128;
    const int pixels = layer.input.pixels();
    const int pitch = layer.input.pitch;
    const int chunks = divide_up(pixels, kChunk);
    auto* partial = workspace.take<float>(static_cast<size_t>(chunks) * pitch);
    const auto sum_chunks = [&](int begin, int end, int /*thread*/) HWY_ATTR {
      for (int chunk = begin; chunk < end; ++chunk) {
        float* sums = partial + static_cast<size_t>(chunk) * pitch;
        std::fill_n(sums, pitch, 0.0F);
        for (const View* view : {&layer.input, &layer.operand}) {
          if (view->data == nullptr) continue;
          accumulate(view->pixel(chunk * kChunk), std::min(kChunk, pixels - chunk * kChunk), pitch,
                     sums);
        }
      }
    };
    workspace.pool.run_ranges(chunks, grain_for(size_t{kChunk} * pitch), sum_chunks);
    float* mean = layer.output.data;
    std::fill_n(mean, pitch, 0.0F);
    accumulate(partial, chunks, pitch, mean);
    for (int i = 0; i < pitch; ++i) mean[i] /= static_cast<float>(pixels);
  };
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(prepare_pool);
HWY_EXPORT(prepare_mean);

Step prepare(const BoundLayer& layer, const Pool& pool) {
  return HWY_DYNAMIC_DISPATCH(prepare_pool)(layer, pool);
}

Step prepare(const BoundLayer& layer, const Mean& /*op*/) {
  return HWY_DYNAMIC_DISPATCH(prepare_mean)(layer);
}

}  // namespace cameo::cpu
#endif
