// Convolution as a matrix product: rows of pixels times blocks of output channels.
#include <limits>
#include <vector>

#include "kernels/ops/layers/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/layers/cpu/conv.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/layers/cpu/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// A tile's input stays in the cache while each block passes over it.
constexpr int kTilePixels = 64;
// Of a thread's copy of the input, unless one window alone is larger.
constexpr size_t kMostCopiedFloats = size_t{1} << 18U;

// A block of output channels.
struct Microkernel {
  int channels;
  void (*multiply)(const Tile&, const Block&, const Epilogue&);
  int split = 1;  // Lanes for each channel.
  bool crossed = false;
  int first = 0;  // Of its channels.

  // In a row of its weights.
  int floats() const { return round_up(channels * split, crossed ? kLanes : 1); }
  int channel_of(int lane) const { return crossed ? channel_of_pair(lane) : lane / split; }
};

// Four vectors go as two and two, since a block of one leaves the multipliers waiting for loads.
// It is a template so that narrower instruction sets do not compile the block of twelve.
template <class D = Floats>
Microkernel widest_for(int channels) {
  const int halves = channels / (kLanes / 2);
  if constexpr (kLanes > kQuad) {
    if (halves == 3) return {3 * kLanes / 2, multiply_tile<3, 2>, 2, true};
  }
  const int vectors = (halves - halves % 2 * 3) / 2;
  if (vectors >= 3 && vectors != 4) return {3 * kLanes, multiply_tile<3>};
  if (vectors >= 2) return {2 * kLanes, multiply_tile<2>};
  if constexpr (!kMultipliesByLane) {
    if (vectors == 1) return {kLanes, multiply_tile<2, 2>, 2, true};
  }
  if constexpr (hn::MaxLanes(D()) > 8) {
    if (channels == 12) return {channels, multiply_tile<2, 2, D, true>, 2, true};
    if (channels >= 8) return {8, multiply_tile<1, 1, SomeFloats<8>>};
  }
  return {kQuad, multiply_tile<1, 1, SomeFloats<kQuad>>};
}

template <int kSplit>
void scale_rows(const float* from, const float* gate, int terms, int floats, float* to) {
  for (int term = 0; term < terms; ++term, from += floats, to += floats, gate += kSplit) {
    for_each_vector(floats, [=](auto d, int i) HWY_ATTR {
      hn::StoreU(hn::Mul(hn::LoadU(d, from + i), repeat_term<kSplit>(d, gate)), d, to + i);
    });
  }
}

// Where a tile's terms lie.
enum class Source {
  input,   // Each output pixel reads just the input pixel under it.
  rows,    // In the window's rows, or near the edges in copies of them with zeros around.
  im2col,  // In a copy of each pixel's window. Narrow pictures need tiles of several rows.
};

Source source_for(const BoundLayer& layer, const Window& window) {
  constexpr int kWide = 32;
  const View& in = layer.input;
  const View& out = layer.output;
  if (layer.is_pointwise(window)) return Source::input;
  const bool compact =
      window.span_x() <= out.width && window.stride_x <= 4 && window.height <= kWide;
  const bool small =
      static_cast<double>(in.pitch) * out.width * (window.stride_x + 1) * window.height <
      kMostCopiedFloats;
  const bool addressable = in.floats() <= std::numeric_limits<int>::max();
  return out.width >= kWide && compact && small && addressable ? Source::rows : Source::im2col;
}

class Convolution {
 public:
  Convolution(const BoundLayer& layer, const Conv& conv)
      : window_(conv.window),
        source_(source_for(layer, conv.window)),
        has_fourth_(layer.input.channels >= kQuad || layer.operand.exists()) {
    const int outputs = layer.output.pitch;
    const bool long_tiles = layer.output.width >= kSplitPixels && source_ != Source::im2col;
    if (long_tiles && layer.output.channels == 1 && layer.input.pitch % kWideTerm == 0 &&
        !layer.operand.exists()) {
      microkernels_.push_back({1, multiply_single, kWideTerm});
    } else if (long_tiles && 2 * outputs <= kLanes) {
      const int split = kLanes / outputs;
      microkernels_.push_back({outputs, split == 2 ? multiply_split<2> : multiply_split<4>, split});
    } else {
      // The last block may move left to end with the pixel, and compute a quad again.
      const int covered = outputs > 3 * kLanes ? round_up(outputs, std::min(kLanes, 8)) : outputs;
      for (int first = 0; first < covered; first += microkernels_.back().channels) {
        Microkernel& block = microkernels_.emplace_back(widest_for(covered - first));
        block.first = std::min(first, outputs - block.channels);
      }
    }
    place_terms(layer);
    pack(layer, conv);
  }

  size_t packed_floats() const { return weights_->size() / sizeof(float); }
  size_t scratch_floats() const { return scratch_floats_; }

  // Scaling the weights costs less than scaling every pixel.
  void scale_weights(const BoundLayer& layer, float* to) const {
    const float* from = floats_;
    for (const Microkernel& block : microkernels_) {
      const int floats = block.floats();
      const int terms = static_cast<int>(depth(block)) / window_.taps();
      auto* const scale = block.split == 1   ? scale_rows<1>
                          : block.split == 2 ? scale_rows<2>
                                             : scale_rows<kQuad>;
      to = std::copy_n(from, floats, to);
      from += floats;
      for (int tap = 0; tap < window_.taps(); ++tap, from += terms * floats, to += terms * floats) {
        scale(from, layer.operand.data, terms, floats, to);
      }
    }
  }

  void run(const BoundLayer& layer, const Band& band) const {
    const float* weights = layer.operand.exists() ? band.setup : floats_;
    const int width = layer.output.width;
    if (source_ == Source::rows) {
      for (int y = band.begin; y < band.end; ++y) run_row(layer, y, weights, band.scratch);
      return;
    }
    const Epilogue epilogue(layer, band.begin);
    for_each_tile(0, (band.end - band.begin) * width, [&](int first, int pixels) HWY_ATTR {
      const float* data = band.scratch;
      if (source_ == Source::im2col) {
        gather(layer, band.begin * width + first, pixels, band.scratch);
      } else {
        data = layer.input.row(band.begin) + first * pitch_;
      }
      multiply(tile_of(data, indirection_.data(), pixels), weights, epilogue, first,
               layer.output.pitch);
    });
  }

 private:
  // The last tile is never a sliver.
  template <class Body>
  void for_each_tile(int begin, int end, const Body& body) const {
    for (int pixels = 0; begin < end; begin += pixels) {
      pixels = end - begin <= longest_tile_ ? end - begin : std::min(longest_tile_, kTilePixels);
      body(begin, pixels);
    }
  }

  Tile tile_of(const float* data, const int* indirection, int pixels) const {
    return {data, pitch_, indirection, static_cast<int>(indirection_.size()), has_fourth_, pixels};
  }

  void run_row(const BoundLayer& layer, int y, const float* weights, float* scratch) const {
    const View& in = layer.input;
    const Epilogue epilogue(layer, y);
    // `data` is where the window of pixel `begin` starts.
    const auto run_part = [&](int begin, int end, const float* data,
                              const int* indirection) HWY_ATTR {
      for_each_tile(begin, end, [&](int first, int pixels) HWY_ATTR {
        multiply(tile_of(data + (first - begin) * pitch_, indirection, pixels), weights, epilogue,
                 first, layer.output.pitch);
      });
    };
    const auto run_padded = [&](int begin, int end) HWY_ATTR {
      if (begin < end) pad_rows(in, y, begin, end, scratch);
      run_part(begin, end, scratch, indirection_.data());
    };
    const int top = y * window_.stride_y - window_.top;
    if (top < 0 || top + window_.span_y() > in.height || inner_end_ - inner_begin_ < kSplitPixels) {
      run_padded(0, layer.output.width);
      return;
    }
    run_padded(0, inner_begin_);
    run_padded(inner_end_, layer.output.width);
    int* const indirection = reinterpret_cast<int*>(scratch);
    const size_t per_row = indirection_.size() / window_.height;
    for (int row = 0; row < window_.height; ++row) {
      const auto start = static_cast<int>(in.row(top + row * window_.dilation_y) - in.row(top));
      for (size_t i = 0; i < per_row; ++i) indirection[row * per_row + i] = start + indirection_[i];
    }
    const ptrdiff_t left = inner_begin_ * window_.stride_x - window_.left;
    run_part(inner_begin_, inner_end_, in.row(top) + left * in.pitch, indirection);
  }

  // In terms.
  size_t depth(const Microkernel& block) const {
    return indirection_.size() * (block.split == 1 && !has_fourth_ ? kQuad - 1 : kQuad) /
           block.split;
  }
  size_t floats_of(const Microkernel& block) const { return (depth(block) + 1) * block.floats(); }

  void place_terms(const BoundLayer& layer) {
    const View& in = layer.input;
    size_t per_row = 0;
    size_t per_column = 0;
    pitch_ = in.pitch;
    if (source_ == Source::rows) {
      const int width = layer.output.width;
      const int room = in.width + window_.left - window_.span_x();
      const int inside = room < 0 ? 0 : std::min(room / window_.stride_x + 1, width);
      inner_begin_ = round_up(divide_up(window_.left, window_.stride_x), kSplitPixels);
      inner_end_ = width - round_up(width - inside, kSplitPixels);
      per_row = round_up(pitch_ * input_width(width), size_t{kLanes});
      per_column = pitch_ * window_.dilation_x;
      pitch_ *= window_.stride_x;
      row_floats_ = per_row;
      scratch_floats_ = per_row * window_.height;
    } else if (source_ == Source::im2col) {
      per_column = in.pitch;
      per_row = per_column * window_.width;
      pitch_ = per_row * window_.height;
      longest_tile_ =
          static_cast<int>(std::clamp<size_t>(kMostCopiedFloats / pitch_, 1, longest_tile_));
      scratch_floats_ = pitch_ * longest_tile_;
    }
    for (int tap = 0; tap < window_.taps(); ++tap) {
      const size_t place = tap / window_.width * per_row + tap % window_.width * per_column;
      for (int channel = 0; channel < in.channels; channel += kQuad)
        indirection_.push_back(static_cast<int>(place + channel));
    }
  }

  void pack(const BoundLayer& layer, const Conv& conv) {
    const size_t inputs = layer.input.channels;
    size_t total = 0;
    for (const Microkernel& microkernel : microkernels_) total += floats_of(microkernel);
    const BufferPtr packed = allocate_host(total * sizeof(float));
    float* block = packed->write_floats();
    for (const Microkernel& microkernel : microkernels_) {
      const size_t floats = microkernel.floats();
      const size_t per_tap = depth(microkernel) / window_.taps() * floats;
      for (int lane = 0; lane < microkernel.floats(); ++lane) {
        const int channel = microkernel.first + microkernel.channel_of(lane);
        const int part = lane % microkernel.split;
        if (channel >= layer.output.channels) continue;
        if (part == 0) block[lane] = conv.bias[channel];
        const float* from = conv.weights.data() + inputs * window_.taps() * channel;
        for (int tap = 0; tap < window_.taps(); ++tap, from += inputs) {
          float* to = block + lane + tap * per_tap;
          for (size_t i = part; i < inputs; i += microkernel.split) *(to += floats) = from[i];
          if (microkernel.crossed && !has_fourth_ && inputs == 3)
            block[lane + tap * per_tap + 2 * floats] = is_first_of_pair(lane) ? from[2] : 0;
        }
      }
      block += floats_of(microkernel);
    }
    weights_ = share_weights(packed);
    floats_ = weights_->read_floats();
  }

  void multiply(const Tile& tile, const float* weights, const Epilogue& epilogue, size_t first,
                size_t output_pitch) const {
    Block block{weights, 0, output_pitch};
    for (const Microkernel& microkernel : microkernels_) {
      const float* next = block.weights + floats_of(microkernel);
      block.upcoming = &microkernel == &microkernels_.back() ? block.weights : next;
      block.offset = first * output_pitch + microkernel.first;
      microkernel.multiply(tile, block, epilogue);
      block.weights = next;
    }
  }

  int input_width(int pixels) const { return (pixels - 1) * window_.stride_x + window_.span_x(); }

  // Copies what these pixels of an output row read.
  void pad_rows(const View& in, int y, int begin, int end, float* to) const {
    const size_t pitch = in.pitch;
    const int left = begin * window_.stride_x - window_.left;
    const int count = input_width(end - begin);
    const int before = std::clamp(-left, 0, count);
    const int copied = std::clamp(in.width - left - before, 0, count - before);
    for (int row = 0; row < window_.height; ++row, to += row_floats_) {
      const int in_y = y * window_.stride_y - window_.top + row * window_.dilation_y;
      float* next = to;
      if (in_y >= 0 && in_y < in.height && copied > 0) {
        next = std::copy_n(in.row(in_y) + (left + before) * pitch, copied * pitch,
                           std::fill_n(to, before * pitch, 0.0F));
      }
      std::fill(next, to + count * pitch, 0.0F);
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
  bool has_fourth_;
  int longest_tile_ = kTilePixels + kSplitPixels - 1;
  int inner_begin_ = 0;  // The pixels of a row whose windows need no padding.
  int inner_end_ = 0;
  size_t pitch_ = 0;
  size_t row_floats_ = 0;  // Of a padded copy.
  size_t scratch_floats_ = 0;
  std::vector<int> indirection_;
  std::vector<Microkernel> microkernels_;
  BufferPtr weights_;
  const float* floats_ = nullptr;  // Of the weights. Asking for them would miss the cache.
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
  if (std::optional<RowKernel> kernel = prepare_sparse(layer, conv)) return *std::move(kernel);
  if (std::optional<RowKernel> kernel = prepare_winograd(layer, conv)) return *std::move(kernel);
  return CAMEO_DISPATCH(prepare_conv)(layer, conv);
}

}  // namespace cameo::cpu
#endif
