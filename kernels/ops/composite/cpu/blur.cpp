// The separable Gaussian blur of weighted cells, and their mosaic.
#include <cmath>

#include "kernels/core/workspace.h"
#include "kernels/ops/composite/commands.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/composite/cpu/blur.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/common/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// Divides each cell's colours by its weight.
template <class D>
HWY_INLINE hn::Vec<D> divided(D d, hn::Vec<D> cells) {
  alignas(16) static constexpr float kIsWeight[4] = {0, 0, 0, 1};
  const auto is_weight = hn::Gt(hn::LoadDup128(d, kIsWeight), hn::Zero(d));
  return hn::IfThenElse(is_weight, cells, hn::Div(cells, hn::Broadcast<3>(cells)));
}

// to[i] = the sum of from[i + t * step] * taps[t], for t below `count`.
template <bool kDivide>
void convolve(const float* from, ptrdiff_t step, const float* taps, int count, int floats,
              float* HWY_RESTRICT to) {
  const auto finish = [&](auto d, auto sum, int i)
                          HWY_ATTR { hn::StoreU(kDivide ? divided(d, sum) : sum, d, to + i); };
  constexpr int kVectors = 8;
  int first = 0;
  for (; first + kVectors * kLanes <= floats; first += kVectors * kLanes) {
    const Floats d;
    hn::Vec<Floats> sums[kVectors];
#pragma GCC unroll 8
    for (auto& sum : sums) sum = hn::Zero(d);
    for (int t = 0; t < count; ++t) {
      const auto tap = hn::Set(d, taps[t]);
      const float* row = from + t * step + first;
#pragma GCC unroll 8
      for (ptrdiff_t v = 0; v < kVectors; ++v) {
        sums[v] = hn::MulAdd(hn::LoadU(d, row + v * kLanes), tap, sums[v]);
      }
    }
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) finish(d, sums[v], first + v * kLanes);
  }
  for_each_vector(floats - first, [&](auto d, int i) HWY_ATTR {
    auto sum = hn::Zero(d);
    for (int t = 0; t < count; ++t) {
      sum = hn::MulAdd(hn::LoadU(d, from + t * step + first + i), hn::Set(d, taps[t]), sum);
    }
    finish(d, sum, first + i);
  });
}

const float* taps_of(const Gaussian& bell, Workspace& workspace) {
  const int radius = bell.radius();
  const float peak = bell.peak();
  auto* taps = workspace.take<float>(2 * radius + 1);
  for (int t = -radius; t <= radius; ++t) {
    taps[t + radius] = peak * std::exp(bell.falloff() * static_cast<float>(t * t));
  }
  return taps;
}

void run_blur(const Blur& blur, Workspace& workspace) {
  const int height = blur.cells.size.height;
  const int floats = 4 * blur.cells.size.width;
  const ptrdiff_t pitch = floats;
  float* cells = blur.cells.buffer->write_floats();
  float* scratch = blur.scratch->write_floats();

  const float* across = taps_of(blur.across, workspace);
  const int count = 2 * blur.across.radius() + 1;
  const int margin = 4 * blur.across.radius();
  const auto padded = workspace.take_per_thread<float>(floats + 2 * margin);
  const auto blur_rows = [&](int begin, int end, int thread) HWY_ATTR {
    std::fill_n(padded[thread], floats + 2 * margin, 0.0F);
    for (int y = begin; y < end; ++y) {
      std::copy_n(cells + y * pitch, floats, padded[thread] + margin);
      convolve<false>(padded[thread], 4, across, count, floats, scratch + y * pitch);
    }
  };
  workspace.pool.run_ranges(height, grain_for(pitch * count), blur_rows);

  const float* down = taps_of(blur.down, workspace);
  const int radius = blur.down.radius();
  const auto blur_columns = [&](int begin, int end, int /*thread*/) HWY_ATTR {
    for (int y = begin; y < end; ++y) {
      const int top = std::max(y - radius, 0);
      const int bottom = std::min(y + radius, height - 1);
      convolve<true>(scratch + top * pitch, pitch, down + (top - y + radius), bottom - top + 1,
                     floats, cells + y * pitch);
    }
  };
  workspace.pool.run_ranges(height, grain_for(pitch * (2 * radius + 1)), blur_columns);
}

void run_mosaic(const Mosaic& mosaic, Workspace& workspace) {
  const SomeFloats<4> d;
  const Size size = mosaic.cells.size;
  const Size block = mosaic.block;
  float* cells = mosaic.cells.buffer->write_floats();
  const auto cell = [&](ptrdiff_t x, ptrdiff_t y) { return cells + 4 * (y * size.width + x); };
  workspace.pool.run(divide_up(size.height, block.height), [&](int row, int /*thread*/) HWY_ATTR {
    const int top = row * block.height;
    const int bottom = std::min(top + block.height, size.height);
    for (int left = 0; left < size.width; left += block.width) {
      const int right = std::min(left + block.width, size.width);
      auto sum = hn::Zero(d);
      for (int y = top; y < bottom; ++y) {
        for (int x = left; x < right; ++x) sum = hn::Add(sum, hn::LoadU(d, cell(x, y)));
      }
      const auto mean = divided(d, sum);
      for (int x = left; x < right; ++x) hn::StoreU(mean, d, cell(x, top));
    }
    for (int y = top + 1; y < bottom; ++y) std::copy(cell(0, top), cell(0, top + 1), cell(0, y));
  });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_KERNEL(Blur, run_blur)
CAMEO_EXPORT_KERNEL(Mosaic, run_mosaic)
