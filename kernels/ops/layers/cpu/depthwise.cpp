// Depthwise convolution, with channels across the lanes and a tile of pixels along the row.
#include "kernels/ops/layers/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/layers/cpu/depthwise.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/layers/cpu/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

constexpr int kTilePixels = 8;

// What one row of the output needs.
struct Row {
  const float* const* inputs;  // The rows of the window that lie inside the tensor.
  int rows;
  const float* weights;  // Those of the first of them.
  const float* bias;
  int input_width;
  int pitch;
};

// Left alone, GCC loads it again for each use on x86.
template <class D>
HWY_INLINE hn::Vec<D> load_once(D d, const float* from) {
  auto value = hn::LoadU(d, from);
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) asm("" : "+v"(value.raw));
  return value;
}

// Each input vector is loaded once a row, for all the pixels whose windows hold it.
template <int kWidth, int kStride, int kPixels, bool kAtEdge, class D>
HWY_INLINE void convolve_tile(D d, const Row& row, int channel, int left, const Epilogue& epilogue,
                              size_t offset) {
  constexpr int kSpan = (kPixels - 1) * kStride + kWidth;
  const ptrdiff_t pitch = row.pitch;
  hn::Vec<D> tile[kPixels];
#pragma GCC unroll 8
  for (auto& sum : tile) sum = hn::LoadU(d, row.bias + channel);
  for (int y = 0; y < row.rows; ++y) {
    const float* input = row.inputs[y] + channel;
    const ptrdiff_t first = left * pitch;
    hn::Vec<D> taps[kWidth];
#pragma GCC unroll 5
    for (int t = 0; t < kWidth; ++t) {
      taps[t] = hn::LoadU(d, row.weights + (y * kWidth + t) * pitch + channel);
    }
#pragma GCC unroll 20
    for (int i = 0; i < kSpan; ++i) {
      if (kAtEdge && static_cast<unsigned>(left + i) >= static_cast<unsigned>(row.input_width)) {
        continue;
      }
      const auto value = load_once(d, input + (first + i * pitch));
#pragma GCC unroll 5
      for (int t = 0; t < kWidth; ++t) {
        const int p = (i - t) / kStride;
        if (i >= t && (i - t) % kStride == 0 && p < kPixels) {
          tile[p] = hn::MulAdd(value, taps[t], tile[p]);
        }
      }
    }
  }
  epilogue.store<kPixels, 1>(d, tile, offset + channel);
}

// For a window of three with a stride of 1, where a vector holds two pixels. It makes twice as many
// as a tile, all of whose windows lie inside.
HWY_INLINE void convolve_pairs(const Row& row, int left, const Epilogue& epilogue, size_t offset) {
  const Floats d;
  constexpr int kPitch = kLanes / 2;
  const auto twice = [&](const float* from) HWY_ATTR {
    const auto half = hn::LoadU(hn::Half<Floats>(), from);
    return hn::Combine(d, half, half);
  };
  hn::Vec<Floats> tile[kTilePixels];
  const auto bias = twice(row.bias);
#pragma GCC unroll 8
  for (auto& sum : tile) sum = bias;
  for (int y = 0; y < row.rows; ++y) {
    const float* input = row.inputs[y] + ptrdiff_t{left} * kPitch;
    const float* weights = row.weights + ptrdiff_t{y} * 3 * kPitch;
    const std::array taps{twice(weights), twice(weights + kPitch), twice(weights + kLanes)};
    auto value = load_once(d, input);
#pragma GCC unroll 8
    for (auto& sum : tile) {
      sum = hn::MulAdd(hn::LoadU(d, input + kPitch), taps[1], hn::MulAdd(value, taps[0], sum));
      value = load_once(d, input += kLanes);
      sum = hn::MulAdd(value, taps[2], sum);
    }
  }
  epilogue.store<1, kTilePixels>(d, tile, offset);
}

// The last tile moves left to end with the row, and computes some pixels again.
template <int kWidth, int kStride, int kPixels>
void convolve_tiled(const Row& shared_row, const Window& window, int width,
                    const Epilogue& epilogue) {
  const Row row = shared_row;
  for (int next = 0; next < width; next += kPixels) {
    const int x = std::min(next, width - kPixels);
    const int left = x * kStride - window.left;
    const size_t offset = static_cast<size_t>(x) * row.pitch;
    if constexpr (kWidth == 3 && kStride == 1 && kLanes > kQuad) {
      if (2 * row.pitch == kLanes && left >= 0 && x + 2 * kPixels <= width &&
          left + 2 * kPixels + 2 <= row.input_width) {
        convolve_pairs(row, left, epilogue, offset);
        next += kPixels;
        continue;
      }
    }
    if (left >= 0 && left + (kPixels - 1) * kStride + kWidth <= row.input_width) {
      for_each_vector(row.pitch, [&](auto d, int channel) HWY_ATTR {
        convolve_tile<kWidth, kStride, kPixels, false>(d, row, channel, left, epilogue, offset);
      });
    } else {
      for_each_vector(row.pitch, [&](auto d, int channel) HWY_ATTR {
        convolve_tile<kWidth, kStride, kPixels, true>(d, row, channel, left, epilogue, offset);
      });
    }
  }
}

// How many of a window's taps lie less than `distance` from its first.
int taps_before(int distance, int dilation, int taps) {
  if (dilation == 1) return std::clamp(distance, 0, taps);
  return std::min(divide_up(std::max(distance, 0), dilation), taps);
}

// For any window. Each weight is loaded once for a tile.
template <int kPixels>
void convolve_any(const Row& shared_row, const Window& window, int width,
                  const Epilogue& epilogue) {
  const Row row = shared_row;
  const ptrdiff_t pitch = row.pitch;
  const int stride = window.stride_x;
  for (int next = 0; next < width; next += kPixels) {
    const int x = std::min(next, width - kPixels);
    const int left = x * stride - window.left;
    const int begin = taps_before(-left - (kPixels - 1) * stride, window.dilation_x, window.width);
    const int end = taps_before(row.input_width - left, window.dilation_x, window.width);
    for_each_vector(row.pitch, [&](auto d, int channel) HWY_ATTR {
      hn::Vec<decltype(d)> tile[kPixels];
      for (auto& sum : tile) sum = hn::LoadU(d, row.bias + channel);
      for (int y = 0; y < row.rows; ++y) {
        const float* input = row.inputs[y] + channel;
        for (int t = begin; t < end; ++t) {
          const auto weight = hn::LoadU(d, row.weights + (y * window.width + t) * pitch + channel);
          const int first = left + t * window.dilation_x;
          const bool inside = first >= 0 && first + (kPixels - 1) * stride < row.input_width;
          const auto add = [&](int p) HWY_ATTR {
            tile[p] =
                hn::MulAdd(hn::LoadU(d, input + (first + p * stride) * pitch), weight, tile[p]);
          };
          if (inside) {
            for (int p = 0; p < kPixels; ++p) add(p);
            continue;
          }
          for (int p = 0; p < kPixels; ++p) {
            if (first + p * stride >= 0 && first + p * stride < row.input_width) add(p);
          }
        }
      }
      epilogue.store<kPixels, 1>(d, tile, x * pitch + channel);
    });
  }
}

auto* row_kernel(const Window& window, int width) {
  if (width >= kTilePixels && window.dilation_x == 1) {
    if (window.width == 3 && window.stride_x == 1) return &convolve_tiled<3, 1, kTilePixels>;
    if (window.width == 3 && window.stride_x == 2) return &convolve_tiled<3, 2, kTilePixels>;
    if (window.width == 5 && window.stride_x == 1) return &convolve_tiled<5, 1, kTilePixels>;
    if (window.width == 5 && window.stride_x == 2) return &convolve_tiled<5, 2, kTilePixels>;
  }
  // Networks that take 224 pixels end at 7.
  if (width == 7 && window.width == 5 && window.stride_x == 1 && window.dilation_x == 1) {
    return &convolve_tiled<5, 1, 7>;
  }
  return width >= kTilePixels ? &convolve_any<kTilePixels> : &convolve_any<1>;
}

RowKernel prepare_depthwise(const BoundLayer& layer, const Depthwise& conv) {
  const Window window = conv.window;
  const size_t channels = layer.input.channels;
  const size_t pitch = layer.input.pitch;
  // The biases, and then each tap's weights.
  const BufferPtr packed = allocate_host((window.taps() + 1) * pitch * sizeof(float));
  std::copy_n(conv.bias.data(), channels, packed->write_floats());
  for (int tap = 0; tap < window.taps(); ++tap) {
    std::copy_n(&conv.weights[tap * channels], channels,
                packed->write_floats() + (tap + 1) * pitch);
  }

  const auto run = [window, pitch, weights = share_weights(packed),
                    convolve = row_kernel(window, layer.output.width)](const BoundLayer& bound,
                                                                       const Band& band) HWY_ATTR {
    const View& in = bound.input;
    const float* bias = weights->read_floats();
    auto* const inputs = reinterpret_cast<const float**>(band.scratch);
    for (int y = band.begin; y < band.end; ++y) {
      const int top = y * window.stride_y - window.top;
      const int skipped = taps_before(-top, window.dilation_y, window.height);
      const int rows = taps_before(in.height - top, window.dilation_y, window.height) - skipped;
      for (int i = 0; i < rows; ++i) inputs[i] = in.row(top + (skipped + i) * window.dilation_y);
      convolve(
          {inputs, rows, bias + (1 + skipped * window.width) * pitch, bias, in.width, in.pitch},
          window, bound.output.width, Epilogue(bound, y));
    }
  };
  return {run, pitch * window.taps(), window.height * sizeof(float*) / sizeof(float)};
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_LAYER(Depthwise, prepare_depthwise)
