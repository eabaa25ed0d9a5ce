// Depthwise convolution, with channels across the lanes.
#include <span>

#include "kernels/ops/common/cpu/prefetch.h"
#include "kernels/ops/layers/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/layers/cpu/depthwise.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/layers/cpu/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// How many of a window's taps lie less than `distance` from its first.
int taps_before(int distance, int dilation, int taps) {
  if (dilation == 1) return std::clamp(distance, 0, taps);
  return std::min(divide_up(std::max(distance, 0), dilation), taps);
}

// Each vector of channels has its weights together: the biases, and then each tap's.
BufferPtr pack(const BoundLayer& layer, const Depthwise& conv) {
  const int channels = layer.input.channels;
  const size_t rows = conv.window.taps() + 1;
  const BufferPtr packed = allocate_host(rows * layer.input.pitch * sizeof(float));
  float* to = packed->write_floats();
  for_each_vector(layer.input.pitch, [&](auto d, int first) HWY_ATTR {
    for (size_t row = 0; row < rows; ++row, to += hn::Lanes(d)) {
      const float* from = row == 0 ? conv.bias.data() : &conv.weights[(row - 1) * channels];
      std::copy_n(from + first, std::min<int>(hn::Lanes(d), channels - first), to);
    }
  });
  return share_weights(packed);
}

// One row of the output.
template <int kSide>
struct Row {
  Row(const BoundLayer& layer, const Window& window, int y) : epilogue(layer, y) {
    for (int tap = 0; tap < kSide; ++tap) {
      const int row = y * window.stride_y - window.top + tap * window.dilation_y;
      inputs[tap] = row >= 0 && row < layer.input.height ? layer.input.row(row) : nullptr;
    }
  }

  std::array<const float*, kSide> inputs;  // Null beyond the tensor.
  Epilogue epilogue;
};

// Each input is loaded once, for the sums of all the windows that hold it. With a dilation, that
// many windows slide one after another, each over pixels of its own.
template <int kSide, int kStride, bool kPlain, class D>
HWY_NOINLINE void slide(D d, const BoundLayer& layer, const Window& window,
                        std::span<const Row<kSide>> rows, int channel, const float* weights) {
  constexpr int kSums = divide_up(kSide, kStride);
  static constexpr float kZeros[kLanes] = {};
  const int dilation = window.dilation_x;
  const ptrdiff_t pitch = layer.input.pitch;
  const ptrdiff_t step = pitch * dilation;
  const unsigned input_width = layer.input.width;
  const int width = layer.output.width;
  const Bounds bounds = rows[0].epilogue.plain_bounds();
  hn::Vec<D> taps[kSide * kSide];
#pragma GCC unroll 25
  for (int i = 0; i < kSide * kSide; ++i) taps[i] = hn::LoadU(d, weights + (1 + i) * hn::Lanes(d));
  for (int x = 0; x < std::min(dilation, width); ++x) {
    const int left = x - window.left;
    const int outside = taps_before(-left, dilation, std::numeric_limits<int>::max());
    const ptrdiff_t first = left * pitch + outside * step + channel;
    for (const Row<kSide>& row : rows) {
      std::array<const float*, kSide> inputs{};
      std::array<ptrdiff_t, kSide> steps{};
#pragma GCC unroll 5
      for (int y = 0; y < kSide; ++y) {
        inputs[y] = row.inputs[y] != nullptr ? row.inputs[y] + first : kZeros;
        steps[y] = row.inputs[y] != nullptr ? step : 0;
      }
      float* const output = row.epilogue.output();
      hn::Vec<D> sums[kSums];
#pragma GCC unroll 5
      for (auto& sum : sums) sum = hn::LoadU(d, weights);
      unsigned column = left;
      for (ptrdiff_t at = x * pitch + channel - (kSums - 1) * step; at < width * pitch;
           at += step) {
#pragma GCC unroll 2
        for (int part = 0; part < kStride; ++part, column += dilation) {
          if (HWY_UNLIKELY(column >= input_width)) continue;
          __builtin_prefetch(inputs[kSide - 1] + kLineFloats);
#pragma GCC unroll 5
          for (int y = 0; y < kSide; ++y) {
            const auto value = hn::LoadU(d, inputs[y]);
            inputs[y] += steps[y];
#pragma GCC unroll 5
            for (int i = kSums - 1, tap = part; tap < kSide; --i, tap += kStride)
              sums[i] = hn::MulAdd(value, taps[y * kSide + tap], sums[i]);
          }
        }
        if (HWY_LIKELY(at >= 0)) {
          if constexpr (kPlain) {
            const auto above = hn::Max(hn::Set(d, bounds.low), sums[0]);
            hn::StoreU(hn::Min(hn::Set(d, bounds.high), above), d, output + at);
          } else {
            row.epilogue.store_one(d, sums[0], at);
          }
        }
#pragma GCC unroll 5
        for (int i = 0; i + 1 < kSums; ++i) sums[i] = sums[i + 1];
        sums[kSums - 1] = hn::LoadU(d, weights);
      }
    }
  }
}

// Neighbouring rows take turns at each vector of channels, and so find its inputs in the cache.
constexpr int kMostRows = 16;

template <int kSide, int kStride>
void convolve_sliding(const BoundLayer& layer, const Band& band, const Window& window,
                      const float* weights) {
  constexpr int kWeights = kSide * kSide + 1;
  auto* const rows = reinterpret_cast<Row<kSide>*>(band.scratch);
  for (int first = band.begin; first < band.end; first += kMostRows) {
    const int count = std::min(kMostRows, band.end - first);
    for (int i = 0; i < count; ++i) std::construct_at(rows + i, layer, window, first + i);
    for_each_vector(layer.input.pitch, [&](auto d, int channel) HWY_ATTR {
      const float* own = weights + ptrdiff_t{channel} * kWeights;
      prefetch(own + kWeights * kLanes, sizeof(float) * kWeights * kLanes);
      (rows->epilogue.is_plain()
           ? slide<kSide, kStride, true, decltype(d)>
           : slide<kSide, kStride, false, decltype(d)>)(d, layer, window,
                                                        std::span<const Row<kSide>>(rows, count),
                                                        channel, own);
    });
  }
}

// For a window of three that keeps an even width, where a vector holds two pixels. It sums each
// column of taps over the pixels as they lie, and then moves the outer two sums by a pixel.
void convolve_pairs(const BoundLayer& layer, const Band& band, const Window& window,
                    const float* weights) {
  constexpr int kFloatsAhead = 32 * kLineFloats;
  const Floats d;
  const auto twice = [&](ptrdiff_t row) HWY_ATTR {
    const auto half = hn::LoadU(hn::Half<Floats>(), weights + row * kLanes / 2);
    return hn::Combine(d, half, half);
  };
  const auto bias = twice(0);
  hn::Vec<Floats> taps[9];
  for (int i = 0; i < 9; ++i) taps[i] = twice(1 + i);
  const size_t floats = layer.input.row_floats();
  for (int y = band.begin; y < band.end; ++y) {
    const Row<3> row(layer, window, y);
    const float* newest = row.inputs[2] != nullptr ? row.inputs[2] : layer.input.data;
    // These are of the vector before, whose sum waits for the first pixel of the next.
    auto left = hn::Zero(d);
    auto right = hn::Zero(d);
    auto sum = hn::Zero(d);
    for (size_t at = 0; at < floats; at += kLanes) {
      __builtin_prefetch(newest + at + kFloatsAhead);
      hn::Vec<Floats> columns[] = {hn::Zero(d), bias, hn::Zero(d)};
#pragma GCC unroll 3
      for (int i = 0; i < 3; ++i) {
        if (HWY_UNLIKELY(row.inputs[i] == nullptr)) continue;
        const auto value = hn::LoadU(d, row.inputs[i] + at);
        for (int x = 0; x < 3; ++x) columns[x] = hn::MulAdd(value, taps[3 * i + x], columns[x]);
      }
      if (at > 0)
        row.epilogue.store_one(d, hn::Add(sum, hn::ConcatLowerUpper(d, columns[2], right)),
                               at - kLanes);
      sum = hn::Add(columns[1], hn::ConcatLowerUpper(d, columns[0], left));
      left = columns[0];
      right = columns[2];
    }
    row.epilogue.store_one(d, hn::Add(sum, hn::ConcatLowerUpper(d, hn::Zero(d), right)),
                           floats - kLanes);
  }
}

// A row of taps stays in registers, while each input under the tile is loaded once. `inside` has a
// bit for each of those columns.
template <int kSide, int kStride, int kPixels, bool kAtEdge, class D>
HWY_INLINE void convolve_tile(D d, const Row<kSide>& row, const float* weights, ptrdiff_t pitch,
                              ptrdiff_t first, uint32_t inside, size_t offset) {
  hn::Vec<D> sums[kPixels];
#pragma GCC unroll 8
  for (auto& sum : sums) sum = hn::LoadU(d, weights);
#pragma GCC unroll 1
  for (const float* input : row.inputs) {
    hn::Vec<D> taps[kSide];
#pragma GCC unroll 5
    for (auto& tap : taps) tap = hn::LoadU(d, weights += hn::Lanes(d));
    if (input == nullptr) continue;
    input += first;
#pragma GCC unroll 20
    for (int i = 0; i < (kPixels - 1) * kStride + kSide; ++i) {
      if (kAtEdge && (inside >> i & 1U) == 0) continue;
      const auto value = hn::LoadU(d, input);
      pin(input += pitch);
#pragma GCC unroll 5
      for (int tap = i % kStride; tap < kSide; tap += kStride) {
        const int p = (i - tap) / kStride;
        if (p >= 0 && p < kPixels) add_product(sums[p], value, taps[tap]);
      }
    }
  }
  row.epilogue.template store<kPixels, 1>(d, sums, offset);
}

// The last tile moves left to end with the row, and computes some pixels again.
template <int kSide, int kStride, int kPixels>
void convolve_tiled(const BoundLayer& layer, const Band& band, const Window& window,
                    const float* weights) {
  constexpr int kSpan = (kPixels - 1) * kStride + kSide;
  const ptrdiff_t pitch = layer.input.pitch;
  const int width = layer.output.width;
  for (int y = band.begin; y < band.end; ++y) {
    const Row<kSide> row(layer, window, y);
    for (int next = 0; next < width; next += kPixels) {
      const int x = std::min(next, width - kPixels);
      const int left = x * kStride - window.left;
      const int begin = std::clamp(-left, 0, kSpan);
      const int end = std::clamp(layer.input.width - left, begin, kSpan);
      const auto run = [&](auto at_edge) HWY_ATTR {
        for_each_vector(layer.input.pitch, [&](auto d, int channel) HWY_ATTR {
          convolve_tile<kSide, kStride, kPixels, decltype(at_edge)::value>(
              d, row, weights + ptrdiff_t{channel} * (kSide * kSide + 1), pitch,
              (left + begin) * pitch + channel, (1U << end) - (1U << begin), x * pitch + channel);
        });
      };
      end - begin == kSpan ? run(std::false_type()) : run(std::true_type());
    }
  }
}

// Several pixels need their windows inside the row.
template <int kPixels>
void convolve_pixels(const BoundLayer& layer, const Window& window, const float* weights, int x,
                     int y) {
  const View& in = layer.input;
  const Epilogue epilogue(layer, y);
  const ptrdiff_t pitch = in.pitch;
  const int top = y * window.stride_y - window.top;
  const int left = x * window.stride_x - window.left;
  const int first_row = taps_before(-top, window.dilation_y, window.height);
  const int end_row = taps_before(in.height - top, window.dilation_y, window.height);
  const int begin = taps_before(-left, window.dilation_x, window.width);
  const int end = taps_before(in.width - left, window.dilation_x, window.width);
  for_each_vector(in.pitch, [&](auto d, int channel) HWY_ATTR {
    const float* own = weights + ptrdiff_t{channel} * (window.taps() + 1);
    hn::Vec<decltype(d)> sums[kPixels];
    for (auto& sum : sums) sum = hn::LoadU(d, own);
    for (int row = first_row; row < end_row; ++row) {
      const float* inputs = in.row(top + row * window.dilation_y) + channel;
      for (int tap = begin; tap < end; ++tap) {
        const auto weight = hn::LoadU(d, own + (1 + row * window.width + tap) * hn::Lanes(d));
        const float* input = inputs + (left + tap * window.dilation_x) * pitch;
        for (int p = 0; p < kPixels; ++p) {
          sums[p] = hn::MulAdd(hn::LoadU(d, input + p * window.stride_x * pitch), weight, sums[p]);
        }
      }
    }
    epilogue.store<kPixels, 1>(d, sums, x * pitch + channel);
  });
}

void convolve_any(const BoundLayer& layer, const Band& band, const Window& window,
                  const float* weights) {
  constexpr int kPixels = 8;
  const int width = layer.output.width;
  for (int y = band.begin; y < band.end; ++y) {
    for (int x = 0; x < width;) {
      const int left = x * window.stride_x - window.left;
      const bool inside =
          left >= 0 && x + kPixels <= width &&
          left + int64_t{kPixels - 1} * window.stride_x + window.span_x() <= layer.input.width;
      (inside ? convolve_pixels<kPixels> : convolve_pixels<1>)(layer, window, weights, x, y);
      x += inside ? kPixels : 1;
    }
  }
}

using Convolve = void (*)(const BoundLayer&, const Band&, const Window&, const float*);

// Sliding needs 32 registers for a window of five, and would fetch each line of the cache once for
// each vector in it.
template <int kSide, int kStride>
Convolve square_kernel(const Window& window, int width) {
  if constexpr (kStride == 1 && kSide == 3) {
    if (window.dilation_x > 1 || width < 7) return convolve_sliding<kSide, kStride>;
  }
  if (window.dilation_x > 1) return convolve_any;
  if constexpr (kLanes == kLineFloats) {
    return convolve_sliding<kSide, kStride>;
  } else {
    // Networks that take 224 pixels have widths of 7, 14 and 28.
    if (divide_up(width, 7) == divide_up(width, 8) && width >= 7)
      return convolve_tiled<kSide, kStride, 7>;
    return width >= 8 ? convolve_tiled<kSide, kStride, 8> : convolve_any;
  }
}

Convolve kernel_for(const BoundLayer& layer, const Window& window) {
  const int width = layer.output.width;
  const std::array shape{window.height, window.width, window.stride_x};
  if (shape == std::array{3, 3, 1} && 2 * layer.input.pitch == kLanes && window.dilation_x == 1 &&
      window.left == 1 && width == layer.input.width && width % 2 == 0) {
    return convolve_pairs;
  }
  if (shape == std::array{3, 3, 1}) return square_kernel<3, 1>(window, width);
  if (shape == std::array{3, 3, 2}) return square_kernel<3, 2>(window, width);
  if (shape == std::array{5, 5, 1}) return square_kernel<5, 1>(window, width);
  if (shape == std::array{5, 5, 2}) return square_kernel<5, 2>(window, width);
  return convolve_any;
}

RowKernel prepare_depthwise(const BoundLayer& shape, const Depthwise& conv) {
  const auto run =
      [window = conv.window, weights = pack(shape, conv),
       convolve = kernel_for(shape, conv.window)](const BoundLayer& layer, const Band& band)
          HWY_ATTR { convolve(layer, band, window, weights->read_floats()); };
  return {run, static_cast<size_t>(shape.input.pitch) * conv.window.taps(),
          kMostRows * sizeof(Row<5>) / sizeof(float)};
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_LAYER(Depthwise, prepare_depthwise)
