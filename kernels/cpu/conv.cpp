// Convolution as a matrix product: rows of pixels times blocks of output channels.
#include <vector>

#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/conv.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// A strip's input stays in the cache while each block passes over it. Every tile height divides it.
constexpr int kStripPixels = 48;
constexpr int kRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 16 : 32;

// Pixels by `depth` inputs.
struct Strip {
  const float* data;
  size_t pitch;
  int depth;
  int pixels;
};

// A block's packed weights are its biases, and then a row of the same width for each input.
template <int kPixels, int kVectors, class D>
HWY_INLINE void multiply_tile(D d, const float* HWY_RESTRICT input, size_t pitch, int depth,
                              const float* HWY_RESTRICT weights, const Epilogue& epilogue,
                              size_t offset) {
  const size_t lanes = hn::Lanes(d);
  hn::Vec<D> tile[kPixels * kVectors];
#pragma GCC unroll 32
  for (int i = 0; i < kPixels * kVectors; ++i)
    tile[i] = hn::LoadU(d, weights + i % kVectors * lanes);
  for (const float* end = input + depth; input != end; ++input) {
    weights += kVectors * lanes;
    hn::Vec<D> row[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) row[v] = hn::LoadU(d, weights + v * lanes);
#pragma GCC unroll 12
    for (int p = 0; p < kPixels; ++p) {
      const auto value = hn::Set(d, input[p * pitch]);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        tile[p * kVectors + v] = hn::MulAdd(value, row[v], tile[p * kVectors + v]);
      }
    }
  }
  epilogue.store<kPixels, kVectors>(d, tile, offset);
}

template <int kVectors, class D>
void multiply_strip(const Strip& strip, const float* weights, const Epilogue& epilogue,
                    size_t offset, size_t output_pitch) {
  constexpr int kPixels = kVectors == 1 || kRegisters == 32 ? 8 : 12 / kVectors;
  int p = 0;
  for (; p + kPixels <= strip.pixels; p += kPixels) {
    multiply_tile<kPixels, kVectors>(D(), strip.data + p * strip.pitch, strip.pitch, strip.depth,
                                     weights, epilogue, offset + p * output_pitch);
  }
  for (; p < strip.pixels; ++p) {
    multiply_tile<1, kVectors>(D(), strip.data + p * strip.pitch, strip.pitch, strip.depth, weights,
                               epilogue, offset + p * output_pitch);
  }
}

struct Block {
  int width;
  void (*multiply)(const Strip&, const float*, const Epilogue&, size_t, size_t);
};

// Four vectors go as two and two, since a block of one leaves the multipliers waiting for loads.
Block widest_block(int channels) {
  if (channels / kLanes >= 3 && channels / kLanes != 4) {
    return {3 * kLanes, multiply_strip<3, Floats>};
  }
  if (channels >= 2 * kLanes) return {2 * kLanes, multiply_strip<2, Floats>};
  if (channels >= kLanes) return {kLanes, multiply_strip<1, Floats>};
  if (channels >= 8) return {8, multiply_strip<1, SomeFloats<8>>};
  return {kQuad, multiply_strip<1, SomeFloats<kQuad>>};
}

class ConvStep {
 public:
  ConvStep(const BoundLayer& layer, const Conv& conv)
      : layer_(layer),
        window_(conv.window),
        depth_(conv.window.taps() * layer.input.channels),
        direct_(conv.window == Window{} && layer.input.width == layer.output.width &&
                layer.input.height == layer.output.height),
        weights_(allocate_host(packed_floats() * sizeof(float))) {
    float* packed = weights_->write_floats();
    for (int first = 0; first < layer.output.pitch; first += blocks_.back().width) {
      blocks_.push_back(widest_block(layer.output.pitch - first));
      const size_t width = blocks_.back().width;
      for (size_t i = 0; i < std::min<size_t>(width, layer.output.channels - first); ++i) {
        packed[i] = conv.bias[first + i];
        for (size_t k = 0; k < static_cast<size_t>(depth_); ++k) {
          packed[(k + 1) * width + i] = conv.weights[(first + i) * depth_ + k];
        }
      }
      packed += (depth_ + 1) * width;
    }
  }

  void operator()(Workspace& workspace) const {
    const float* weights =
        layer_.operand.data != nullptr ? scaled_weights(workspace) : weights_->read_floats();
    const auto patches =
        workspace.take_per_thread<float>(direct_ ? 0 : size_t{kStripPixels} * depth_);
    const int grain = round_up(grain_for(packed_floats()), kStripPixels);
    workspace.pool.run_ranges(
        layer_.output.pixels(), grain, [&](int begin, int end, int thread) HWY_ATTR {
          for (int first = begin; first < end; first += kStripPixels) {
            run_strip(first, std::min(kStripPixels, end - first), weights, patches[thread]);
          }
        });
  }

 private:
  size_t packed_floats() const { return static_cast<size_t>(depth_ + 1) * layer_.output.pitch; }

  // Scaling the weights costs less than scaling every pixel.
  const float* scaled_weights(Workspace& workspace) const {
    auto* const scaled = workspace.take<float>(packed_floats());
    const float* from = weights_->read_floats();
    float* to = scaled;
    const auto scale_row = [&](int width, float factor) HWY_ATTR {
      for_each_vector(width, [&](auto d, int i) HWY_ATTR {
        hn::StoreU(hn::Mul(hn::LoadU(d, from + i), hn::Set(d, factor)), d, to + i);
      });
      from += width;
      to += width;
    };
    for (const Block& block : blocks_) {
      scale_row(block.width, 1);
      for (int tap = 0; tap < window_.taps(); ++tap) {
        for (int c = 0; c < layer_.input.channels; ++c) {
          scale_row(block.width, layer_.operand.data[c]);
        }
      }
    }
    return scaled;
  }

  void run_strip(int first, int pixels, const float* weights, float* patches) const {
    Strip strip{patches, static_cast<size_t>(depth_), depth_, pixels};
    if (direct_) {
      strip.data = layer_.input.pixel(first);
      strip.pitch = layer_.input.pitch;
    } else if (layer_.input.pitch == kQuad) {
      gather<kQuad>(first, pixels, patches);
    } else {
      gather<0>(first, pixels, patches);
    }
    const Epilogue epilogue(layer_);
    const size_t pitch = layer_.output.pitch;
    size_t offset = first * pitch;
    for (const Block& block : blocks_) {
      block.multiply(strip, weights, epilogue, offset, pitch);
      weights += static_cast<size_t>(depth_ + 1) * block.width;
      offset += block.width;
    }
  }

  // Lays out each pixel's window as one row. The next tap overwrites a tap's spare floats.
  template <int kPitch>
  void gather(int first, int pixels, float* HWY_RESTRICT to) const {
    const View in = layer_.input;
    const Window window = window_;
    const int pitch = kPitch != 0 ? kPitch : in.pitch;
    const int output_width = layer_.output.width;
    int y = first / output_width;
    int x = first % output_width;
    for (int p = 0; p < pixels; ++p) {
      const int top = y * window.stride_y - window.top;
      const int left = x * window.stride_x - window.left;
      const int bottom = top + window.span_y();
      const int right = left + window.span_x();
      const bool inside = top >= 0 && bottom <= in.height && left >= 0 && right <= in.width;
      for (int in_y = top; in_y < bottom; in_y += window.dilation_y) {
        for (int in_x = left; in_x < right; in_x += window.dilation_x, to += in.channels) {
          if (inside || (in_y >= 0 && in_y < in.height && in_x >= 0 && in_x < in.width)) {
            const float* from = in.data + static_cast<size_t>(in_y * in.width + in_x) * pitch;
            for_each_vector(pitch, [&](auto d, int i)
                                       HWY_ATTR { hn::StoreU(hn::LoadU(d, from + i), d, to + i); });
          } else {
            std::fill_n(to, pitch, 0.0F);
          }
        }
      }
      if (++x == output_width) {
        x = 0;
        ++y;
      }
    }
  }

  BoundLayer layer_;
  Window window_;
  int depth_;
  bool direct_;  // Each output pixel reads just the input pixel under it.
  BufferPtr weights_;
  std::vector<Block> blocks_;
};

Step prepare_conv(const BoundLayer& layer, const Conv& conv) { return ConvStep(layer, conv); }

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(prepare_conv);

Step prepare(const BoundLayer& layer, const Conv& conv) {
  return HWY_DYNAMIC_DISPATCH(prepare_conv)(layer, conv);
}

}  // namespace cameo::cpu
#endif
