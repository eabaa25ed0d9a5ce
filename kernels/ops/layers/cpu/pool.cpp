// Layers that reduce pixels: Pool and Mean.
#include "kernels/ops/layers/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/layers/cpu/pool.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/layers/cpu/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// Down the window's rows into `columns`, and then along those.
template <bool kMaximum>
void pool_row(const BoundLayer& layer, const Window& window, int y, float* columns) {
  const auto join = [](auto a, auto b)
                        HWY_ATTR { return kMaximum ? hn::Max(a, b) : hn::Add(a, b); };
  const View& in = layer.input;
  const Epilogue epilogue(layer, y);
  const ptrdiff_t pitch = in.pitch;
  const int top = std::max(y * window.stride_y - window.top, 0);
  const int bottom = std::min(y * window.stride_y - window.top + window.height, in.height);
  const float* joined = in.row(top);
  for (int row = top + 1; row < bottom; ++row, joined = columns) {
    for_each_vector(in.width * in.pitch, [=, next = in.row(row)](auto d, int i) HWY_ATTR {
      hn::StoreU(join(hn::LoadU(d, joined + i), hn::LoadU(d, next + i)), d, columns + i);
    });
  }
  for (int x = 0; x < layer.output.width; ++x) {
    const int left = std::max(x * window.stride_x - window.left, 0);
    const int right = std::min(x * window.stride_x - window.left + window.width, in.width);
    const auto count = static_cast<float>((bottom - top) * (right - left));
    for_each_vector(in.pitch, [&](auto d, int i) HWY_ATTR {
      auto result = hn::LoadU(d, joined + left * pitch + i);
      for (int column = left + 1; column < right; ++column)
        result = join(result, hn::LoadU(d, joined + column * pitch + i));
      epilogue.store_one(d, kMaximum ? result : hn::Div(result, hn::Set(d, count)), x * pitch + i);
    });
  }
}

RowKernel prepare_pool(const BoundLayer& shape, const Pool& pool) {
  const auto run = [pool](const BoundLayer& layer, const Band& band) HWY_ATTR {
    for (int y = band.begin; y < band.end; ++y)
      (pool.maximum ? pool_row<true> : pool_row<false>)(layer, pool.window, y, band.scratch);
  };
  return {run, static_cast<size_t>(shape.output.pitch) * pool.window.taps(),
          shape.input.row_floats()};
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
void add_mean(const View& view, float* mean, Workspace& workspace) {
  constexpr int kChunk = 128;
  const int pixels = view.pixels();
  const size_t pitch = view.pitch;
  const int chunks = divide_up(pixels, kChunk);
  auto* partial = workspace.take<float>((chunks + 1) * pitch);
  std::fill_n(partial, (chunks + 1) * pitch, 0.0F);
  workspace.pool.run_ranges(
      chunks, grain_for(kChunk * pitch), [&](int begin, int end, int /*thread*/) HWY_ATTR {
        for (int chunk = begin; chunk < end; ++chunk) {
          accumulate(view.data + chunk * pitch * kChunk, std::min(kChunk, pixels - chunk * kChunk),
                     view.pitch, partial + (chunk + 1) * pitch);
        }
      });
  accumulate(partial + pitch, chunks, view.pitch, partial);
  for (size_t i = 0; i < pitch; ++i) mean[i] += partial[i] / static_cast<float>(pixels);
}

void run_mean(const BoundLayer& layer, Workspace& workspace) {
  std::fill_n(layer.output.data, layer.output.pitch, 0.0F);
  add_mean(layer.input, layer.output.data, workspace);
  if (layer.operand.exists()) add_mean(layer.operand, layer.output.data, workspace);
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
CAMEO_EXPORT_LAYER(Pool, prepare_pool)

namespace cameo::cpu {

HWY_EXPORT(run_mean);

void run(const BoundLayer& layer, const Mean& /*op*/, Workspace& workspace) {
  CAMEO_DISPATCH(run_mean)(layer, workspace);
}

}  // namespace cameo::cpu
#endif
