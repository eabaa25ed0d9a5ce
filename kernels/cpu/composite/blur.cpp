// The separable Gaussian blur of weighted cells.
#include <cmath>

#include "kernels/cpu/composite/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/composite/blur.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// to[i] = the sum of from[i + t * step] * taps[t], for t below `count`.
template <bool kDivide>
void convolve(const float* from, ptrdiff_t step, const float* taps, int count, int floats,
              float* HWY_RESTRICT to) {
  const auto finish = [&](auto d, auto sum, int i) HWY_ATTR {
    hn::StoreU(kDivide ? hn::Div(sum, hn::Broadcast<3>(sum)) : sum, d, to + i);
  };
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

void run_blur(const Blur& blur, Workspace& workspace) {
  const int radius = blur.radius();
  const int height = blur.cells.size.height;
  const int floats = 4 * blur.cells.size.width;
  const ptrdiff_t pitch = floats;
  const int margin = 4 * radius;
  float* cells = blur.cells.buffer->write_floats();
  float* scratch = blur.scratch->write_floats();
  auto* taps = workspace.take<float>(2 * radius + 1);
  for (int t = -radius; t <= radius; ++t) {
    taps[t + radius] = std::exp(blur.falloff() * static_cast<float>(t * t));
  }
  const auto padded = workspace.take_per_thread<float>(floats + 2 * margin);
  const int grain = grain_for(pitch * (2 * radius + 1));

  workspace.pool.run_ranges(height, grain, [&](int begin, int end, int thread) HWY_ATTR {
    std::fill_n(padded[thread], floats + 2 * margin, 0.0F);
    for (int y = begin; y < end; ++y) {
      std::copy_n(cells + y * pitch, floats, padded[thread] + margin);
      convolve<false>(padded[thread], 4, taps, 2 * radius + 1, floats, scratch + y * pitch);
    }
  });
  workspace.pool.run_ranges(height, grain, [&](int begin, int end, int /*thread*/) HWY_ATTR {
    for (int y = begin; y < end; ++y) {
      const int top = std::max(y - radius, 0);
      const int bottom = std::min(y + radius, height - 1);
      convolve<true>(scratch + top * pitch, pitch, taps + (top - y + radius), bottom - top + 1,
                     floats, cells + y * pitch);
    }
  });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(run_blur);

void run(const Blur& blur, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(run_blur)(blur, workspace);
}

}  // namespace cameo::cpu
#endif
