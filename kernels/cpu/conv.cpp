// Convolution as a matrix product: rows of pixels times blocks of output channels.
#include <vector>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/weights.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/conv.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// A strip's input stays in the cache while each block passes over it.
constexpr int kStripPixels = 64;
// Of a thread's copy of the input, unless one window alone is larger.
constexpr size_t kMostCopiedFloats = size_t{1} << 18U;

struct Multiplier {
  int floats;  // In a row of its weights.
  void (*multiply)(const Strip&, const Block&, const Epilogue&);
};

// Four vectors go as two and two, since a block of one leaves the multipliers waiting for loads.
Multiplier widest_for(int channels) {
  if (channels / kLanes >= 3 && channels / kLanes != 4)
    return {3 * kLanes, multiply_strip<3, Floats>};
  if (channels >= 2 * kLanes) return {2 * kLanes, multiply_strip<2, Floats>};
  if (channels >= kLanes) return {kLanes, multiply_strip<1, Floats>};
  if (channels >= 8) return {8, multiply_strip<1, SomeFloats<8>>};
  return {kQuad, multiply_strip<1, SomeFloats<kQuad>>};
}

// Where a strip's terms lie.
enum class Source {
  input,    // Each output pixel reads just the input pixel under it.
  rows,     // In copies of the window's rows, with zeros around them.
  patches,  // In a copy of each pixel's window. Narrow pictures need strips of several rows.
};

Source source_for(const BoundLayer& layer, const Window& window) {
  constexpr int kWide = 32;
  const View& in = layer.input;
  const View& out = layer.output;
  if (window == Window{} && in.width == out.width && in.height == out.height) return Source::input;
  const bool compact =
      window.span_x() <= out.width && window.stride_x <= 4 && window.height <= kWide;
  const bool small =
      static_cast<double>(in.pitch) * out.width * (window.stride_x + 1) * window.height <
      kMostCopiedFloats;
  return out.width >= kWide && compact && small ? Source::rows : Source::patches;
}

class Convolution {
 public:
  Convolution(const BoundLayer& layer, const Conv& conv)
      : window_(conv.window), source_(source_for(layer, conv.window)) {
    const int outputs = layer.output.pitch;
    const bool narrow =
        2 * outputs <= kLanes && layer.output.width >= kSplitPixels && source_ != Source::patches;
    split_ = narrow ? kLanes / outputs : 1;
    if (narrow)
      multipliers_.push_back({kLanes, split_ == 2 ? multiply_split<2> : multiply_split<kQuad>});
    for (int first = 0; !narrow && first < outputs; first += multipliers_.back().floats) {
      multipliers_.push_back(widest_for(outputs - first));
    }
    terms_ = !narrow && layer.input.channels < kQuad ? kQuad - 1 : kQuad / split_;
    place_terms(layer);
    pack(layer, conv);
  }

  size_t packed_floats() const { return weights_->size() / sizeof(float); }
  size_t scratch_floats() const { return scratch_floats_; }

  // Scaling the weights costs less than scaling every pixel.
  void scale_weights(const BoundLayer& layer, float* to) const {
    const float* from = weights_->read_floats();
    const int terms = static_cast<int>(depth()) / window_.taps();
    for (const Multiplier& block : multipliers_) {
      to = std::copy_n(from, block.floats, to);
      from += block.floats;
      for (int tap = 0; tap < window_.taps(); ++tap) {
        for (int term = 0; term < terms; ++term, from += block.floats, to += block.floats) {
          const float* gate = layer.operand.data + ptrdiff_t{term} * split_;
          if (split_ > 1) {
            for (int i = 0; i < kLanes; ++i) to[i] = from[i] * gate[i & (split_ - 1)];
            continue;
          }
          for_each_vector(block.floats, [=](auto d, int i) HWY_ATTR {
            hn::StoreU(hn::Mul(hn::LoadU(d, from + i), hn::Set(d, *gate)), d, to + i);
          });
        }
      }
    }
  }

  void run(const BoundLayer& layer, const Band& band) const {
    const float* weights = layer.operand.exists() ? band.setup : weights_->read_floats();
    const int width = layer.output.width;
    const int rows = source_ == Source::rows ? 1 : band.end - band.begin;
    for (int y = band.begin; y < band.end; y += rows) {
      if (source_ == Source::rows) pad_rows(layer.input, y, band.scratch);
      const float* data = source_ == Source::input ? layer.input.row(y) : band.scratch;
      const Epilogue epilogue(layer, y);
      const int total = rows * width;
      for (int first = 0, pixels = 0; first < total; first += pixels) {
        // The last strip is never a sliver.
        pixels = total - first <= longest_strip_ ? total - first
                                                 : std::min(longest_strip_, kStripPixels);
        if (source_ == Source::patches) gather(layer, y * width + first, pixels, band.scratch);
        const Strip strip{source_ == Source::patches ? data : data + first * pitch_,
                          pitch_,
                          places_.data(),
                          static_cast<int>(places_.size()),
                          terms_,
                          pixels};
        multiply(strip, weights, epilogue, first, layer.output.pitch);
      }
    }
  }

 private:
  size_t depth() const { return places_.size() * terms_; }

  void place_terms(const BoundLayer& layer) {
    const View& in = layer.input;
    size_t per_row = 0;
    size_t per_column = 0;
    pitch_ = in.pitch;
    if (source_ == Source::rows) {
      padded_width_ = (layer.output.width - 1) * window_.stride_x + window_.span_x();
      per_row = round_up(pitch_ * padded_width_, size_t{kLanes});
      per_column = pitch_ * window_.dilation_x;
      pitch_ *= window_.stride_x;
      scratch_floats_ = per_row * window_.height;
    } else if (source_ == Source::patches) {
      per_column = in.pitch;
      per_row = per_column * window_.width;
      pitch_ = per_row * window_.height;
      longest_strip_ =
          static_cast<int>(std::clamp<size_t>(kMostCopiedFloats / pitch_, 1, longest_strip_));
      scratch_floats_ = pitch_ * longest_strip_;
    }
    for (int tap = 0; tap < window_.taps(); ++tap) {
      const size_t place = tap / window_.width * per_row + tap % window_.width * per_column;
      for (int channel = 0; channel < in.channels; channel += kQuad)
        places_.push_back(static_cast<int>(place + channel));
    }
  }

  void pack(const BoundLayer& layer, const Conv& conv) {
    const size_t inputs = layer.input.channels;
    const size_t rows = depth() + 1;
    const size_t split = split_;
    const BufferPtr packed = allocate_host(rows * layer.output.pitch * split * sizeof(float));
    float* block = packed->write_floats();
    const float* from = conv.weights.data();
    int channel = 0;
    for (const Multiplier& multiplier : multipliers_) {
      const size_t floats = multiplier.floats;
      for (size_t lane = 0; lane < floats && channel < layer.output.channels; lane += split) {
        block[lane] = conv.bias[channel++];
        for (int tap = 0; tap < window_.taps(); ++tap) {
          float* to = block + lane + tap * (rows - 1) / window_.taps() * floats;
          for (size_t i = 0; i < inputs; ++i) {
            const size_t part = i & (split - 1);
            to += part == 0 ? floats : 0;
            to[part] = *from++;
          }
        }
      }
      block += rows * floats;
    }
    weights_ = share_weights(packed);
  }

  void multiply(const Strip& strip, const float* weights, const Epilogue& epilogue, size_t first,
                size_t output_pitch) const {
    Block block{weights, first * output_pitch, output_pitch};
    for (const Multiplier& multiplier : multipliers_) {
      const float* next = block.weights + (depth() + 1) * multiplier.floats;
      block.upcoming = &multiplier == &multipliers_.back() ? block.weights : next;
      multiplier.multiply(strip, block, epilogue);
      block.weights = next;
      block.offset += multiplier.floats;
    }
  }

  void pad_rows(const View& in, int y, float* to) const {
    const size_t per_row = scratch_floats_ / window_.height;
    const int before = std::min(window_.left, padded_width_);
    const size_t lead = static_cast<size_t>(before) * in.pitch;
    const size_t copied =
        static_cast<size_t>(std::min(in.width, padded_width_ - before)) * in.pitch;
    for (int row = 0; row < window_.height; ++row, to += per_row) {
      const int in_y = y * window_.stride_y - window_.top + row * window_.dilation_y;
      if (in_y < 0 || in_y >= in.height) {
        std::fill_n(to, per_row, 0.0F);
        continue;
      }
      std::fill(std::copy_n(in.row(in_y), copied, std::fill_n(to, lead, 0.0F)), to + per_row, 0.0F);
    }
  }

  void gather(const BoundLayer& layer, int first, int pixels, float* HWY_RESTRICT to) const {
    const View& in = layer.input;
    const Window window = window_;
    const int pitch = in.pitch;
    for (int pixel = first; pixel < first + pixels; ++pixel) {
      const int top = pixel / layer.output.width * window.stride_y - window.top;
      const int left = pixel % layer.output.width * window.stride_x - window.left;
      for (int y = top; y < top + window.span_y(); y += window.dilation_y) {
        const float* row = y >= 0 && y < in.height ? in.row(y) : nullptr;
        for (int x = left; x < left + window.span_x(); x += window.dilation_x, to += pitch) {
          const float* from =
              row != nullptr && x >= 0 && x < in.width ? row + ptrdiff_t{x} * pitch : nullptr;
          for_each_vector(pitch, [=](auto d, int i) HWY_ATTR {
            hn::StoreU(from != nullptr ? hn::LoadU(d, from + i) : hn::Zero(d), d, to + i);
          });
        }
      }
    }
  }

  Window window_;
  Source source_;
  int split_ = 1;
  int terms_ = kQuad;  // Of each quad.
  int longest_strip_ = kStripPixels + kSplitPixels - 1;
  int padded_width_ = 0;
  size_t pitch_ = 0;
  size_t scratch_floats_ = 0;
  std::vector<int> places_;
  std::vector<Multiplier> multipliers_;
  BufferPtr weights_;
};

RowKernel prepare_conv(const BoundLayer& layer, const Conv& conv) {
  const auto convolution = std::make_shared<const Convolution>(layer, conv);
  RowKernel kernel{std::bind_front(&Convolution::run, convolution), convolution->packed_floats(),
                   convolution->scratch_floats()};
  if (layer.operand.exists()) {
    kernel.set_up = std::bind_front(&Convolution::scale_weights, convolution);
    kernel.setup_floats = convolution->packed_floats();
  }
  return kernel;
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(prepare_conv);

RowKernel prepare(const BoundLayer& layer, const Conv& conv) {
  return HWY_DYNAMIC_DISPATCH(prepare_conv)(layer, conv);
}

}  // namespace cameo::cpu
#endif
