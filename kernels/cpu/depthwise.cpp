// Depthwise convolution, with channels across the lanes and a tile of pixels along the row.
#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/depthwise.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

constexpr int kTilePixels = 8;

// What one row of the output needs.
struct Row {
  const float* input;    // The first input row that the window has inside the tensor.
  const float* weights;  // Those of that row of the window.
  const float* bias;
  int rows;  // How many rows it has inside.
  int input_width;
  ptrdiff_t row_step;  // In pixels, between two of those rows.
  int pitch;
  size_t offset;  // Of the output row.
};

// Each input vector is loaded once a row, for all the pixels whose windows hold it.
template <int kWidth, int kStride, bool kAtEdge, class D>
HWY_INLINE void convolve_tile(D d, const Row& row, int channel, int left, const Epilogue& epilogue,
                              size_t offset) {
  constexpr int kSpan = (kTilePixels - 1) * kStride + kWidth;
  const ptrdiff_t pitch = row.pitch;
  hn::Vec<D> tile[kTilePixels];
#pragma GCC unroll 8
  for (auto& sum : tile) sum = hn::LoadU(d, row.bias + channel);
  for (int y = 0; y < row.rows; ++y) {
    const ptrdiff_t first = (y * row.row_step + left) * pitch + channel;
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
      const auto value = hn::LoadU(d, row.input + (first + i * pitch));
#pragma GCC unroll 5
      for (int t = 0; t < kWidth; ++t) {
        const int p = (i - t) / kStride;
        if (i >= t && (i - t) % kStride == 0 && p < kTilePixels) {
          tile[p] = hn::MulAdd(value, taps[t], tile[p]);
        }
      }
    }
  }
  epilogue.store<kTilePixels, 1>(d, tile, offset + channel);
}

// The last tile moves left to end with the row, and computes some pixels again.
template <int kWidth, int kStride>
void convolve_tiled(const Row& shared_row, const Window& window, int width,
                    const Epilogue& epilogue) {
  const Row row = shared_row;
  for (int next = 0; next < width; next += kTilePixels) {
    const int x = std::min(next, width - kTilePixels);
    const int left = x * kStride - window.left;
    const size_t offset = row.offset + static_cast<size_t>(x) * row.pitch;
    if (left >= 0 && left + (kTilePixels - 1) * kStride + kWidth <= row.input_width) {
      for_each_vector(row.pitch, [&](auto d, int channel) HWY_ATTR {
        convolve_tile<kWidth, kStride, false>(d, row, channel, left, epilogue, offset);
      });
    } else {
      for_each_vector(row.pitch, [&](auto d, int channel) HWY_ATTR {
        convolve_tile<kWidth, kStride, true>(d, row, channel, left, epilogue, offset);
      });
    }
  }
}

// How many of a window's taps lie less than `distance` from its first.
int taps_before(int distance, int dilation, int taps) {
  if (dilation == 1) return std::clamp(distance, 0, taps);
  return std::min(divide_up(std::max(distance, 0), dilation), taps);
}

void convolve_any(const Row& row, const Window& window, int width, const Epilogue& epilogue) {
  const ptrdiff_t pitch = row.pitch;
  for (int x = 0; x < width; ++x) {
    const int left = x * window.stride_x - window.left;
    const int begin = taps_before(-left, window.dilation_x, window.width);
    const int end = taps_before(row.input_width - left, window.dilation_x, window.width);
    for_each_vector(row.pitch, [&](auto d, int channel) HWY_ATTR {
      auto sum = hn::LoadU(d, row.bias + channel);
      for (int y = 0; y < row.rows; ++y) {
        for (int t = begin; t < end; ++t) {
          const ptrdiff_t pixel = y * row.row_step + left + t * window.dilation_x;
          sum =
              hn::MulAdd(hn::LoadU(d, row.input + pixel * pitch + channel),
                         hn::LoadU(d, row.weights + (y * window.width + t) * pitch + channel), sum);
        }
      }
      epilogue.store_one(d, sum, row.offset + x * pitch + channel);
    });
  }
}

auto* row_kernel(const Window& window, int width) {
  if (width >= kTilePixels && window.dilation_x == 1) {
    if (window.width == 3 && window.stride_x == 1) return &convolve_tiled<3, 1>;
    if (window.width == 3 && window.stride_x == 2) return &convolve_tiled<3, 2>;
    if (window.width == 5 && window.stride_x == 1) return &convolve_tiled<5, 1>;
    if (window.width == 5 && window.stride_x == 2) return &convolve_tiled<5, 2>;
  }
  return &convolve_any;
}

Step prepare_depthwise(const BoundLayer& layer, const Depthwise& conv) {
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

  return [layer, window, packed, pitch](Workspace& workspace) HWY_ATTR {
    const View& in = layer.input;
    const int width = layer.output.width;
    const float* bias = packed->read_floats();
    auto* const convolve = row_kernel(window, width);
    const Epilogue epilogue(layer);
    const auto rows = [&](int begin, int end, int /*thread*/) HWY_ATTR {
      for (int y = begin; y < end; ++y) {
        const int top = y * window.stride_y - window.top;
        const int skipped = taps_before(-top, window.dilation_y, window.height);
        const int first = std::clamp(top + skipped * window.dilation_y, 0, in.height);
        convolve({in.row(first), bias + (1 + skipped * window.width) * pitch, bias,
                  taps_before(in.height - top, window.dilation_y, window.height) - skipped,
                  in.width, ptrdiff_t{in.width} * window.dilation_y, in.pitch, pitch * width * y},
                 window, width, epilogue);
      }
    };
    workspace.pool.run_ranges(layer.output.height, grain_for(pitch * width * window.taps()), rows);
  };
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(prepare_depthwise);

Step prepare(const BoundLayer& layer, const Depthwise& conv) {
  return HWY_DYNAMIC_DISPATCH(prepare_depthwise)(layer, conv);
}

}  // namespace cameo::cpu
#endif
