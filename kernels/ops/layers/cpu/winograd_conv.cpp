// A 1x1 convolution by Winograd's inner product, for CPUs whose adders work beside the multipliers.
//
//   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
//
// The last two products belong to a pixel alone and to a channel alone, so each is summed once. Two
// thirds of the terms go in such pairs and the rest as usual, which keeps both kinds of unit busy.
// It is as accurate as the usual sum only if x and w are equally large, so both get a length of 1.
#include <limits>
#include <vector>

#include "kernels/ops/backends.h"
#include "kernels/ops/layers/cpu/kernels.h"
#include "kernels/ops/layers/cpu/unit_weights.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/layers/cpu/winograd_conv.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/layers/cpu/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// With 16 registers, the tiles are so small that the loads take up what the adders save.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

constexpr int kTilePixels = 64;
// The last tile takes what is left, so that a picture of 10x10 reads its weights only once.
constexpr int kLongestTile = 111;
// The rows of a block's weights that come before its terms.
enum { kPairSums, kLengths, kBiases, kHeadRows };

// Pixels at a length of 1. Step i takes the terms 2i and 2i + 1 as a pair, and 2 steps + i alone.
struct UnitTile {
  float* terms;
  size_t pitch;
  int steps;
  int pixels;
  std::array<float, kLongestTile + kQuad> lengths;
  std::array<float, kLongestTile + kQuad> pair_sums;
};

struct Block {
  const float* weights;
  const float* upcoming;  // Weights to fetch meanwhile.
  size_t offset;          // Of the tile's first result, for the epilogue.
  size_t output_pitch;
};

template <int kPixels, int kVectors>
HWY_INLINE void multiply_in_registers(const UnitTile& tile, int first, const Block& block,
                                      const float* upcoming, const Epilogue& epilogue) {
  const Floats d;
  const auto row = [&](const float* rows, int index, int v)
                       HWY_ATTR { return hn::Load(d, rows + (index * kVectors + v) * kLanes); };
  hn::Vec<Floats> sums[kPixels * kVectors];
  std::array<const float*, kPixels> pixels{};
#pragma GCC unroll 8
  for (int p = 0; p < kPixels; ++p) {
    pixels[p] = tile.terms + (first + p) * tile.pitch;
    pin(pixels[p]);
#pragma GCC unroll 3
    for (int v = 0; v < kVectors; ++v) {
      sums[p * kVectors + v] =
          hn::Sub(row(block.weights, kPairSums, v), hn::Set(d, tile.pair_sums[first + p]));
    }
  }
  const float* weights = block.weights + kHeadRows * kVectors * kLanes;
  const size_t end = size_t{2} * tile.steps;
  for (size_t pair = 0, single = end; pair != end; pair += 2, ++single) {
    __builtin_prefetch(upcoming += kLineFloats, 0, 2);
    hn::Vec<Floats> one[kVectors];
    hn::Vec<Floats> other[kVectors];
#pragma GCC unroll 3
    for (int v = 0; v < kVectors; ++v) {
      one[v] = row(weights, 0, v);
      other[v] = row(weights, 1, v);
    }
#pragma GCC unroll 8
    for (int p = 0; p < kPixels; ++p) {
      const auto x0 = hn::Set(d, pixels[p][pair]);
      const auto x1 = hn::Set(d, pixels[p][pair + 1]);
#pragma GCC unroll 3
      for (int v = 0; v < kVectors; ++v)
        add_product_in_order(sums[p * kVectors + v], hn::Add(x0, other[v]), hn::Add(x1, one[v]));
    }
#pragma GCC unroll 3
    for (int v = 0; v < kVectors; ++v) one[v] = row(weights, 2, v);
#pragma GCC unroll 8
    for (int p = 0; p < kPixels; ++p) {
      const auto x = hn::Set(d, pixels[p][single]);
#pragma GCC unroll 3
      for (int v = 0; v < kVectors; ++v) add_product_in_order(sums[p * kVectors + v], x, one[v]);
    }
    weights += 3 * kVectors * kLanes;
  }
#pragma GCC unroll 8
  for (int p = 0; p < kPixels; ++p) {
    const auto length = hn::Set(d, tile.lengths[first + p]);
#pragma GCC unroll 3
    for (int v = 0; v < kVectors; ++v) {
      auto& sum = sums[p * kVectors + v];
      sum = hn::MulAdd(hn::Mul(sum, length), row(block.weights, kLengths, v),
                       row(block.weights, kBiases, v));
    }
  }
  epilogue.store<kPixels, kVectors>(d, sums, block.offset + first * block.output_pitch);
}

// The last pixels may move left, and compute some pixels again.
template <int kVectors>
void multiply_tile(const UnitTile& tile, const Block& block, const Epilogue& epilogue) {
  // Each of the first tiles fetches a part of the next block.
  constexpr int kParts = 3 * kVectors * kLanes / kLineFloats;
  int tiles = 0;
  const auto upcoming = [&] {
    return block.upcoming + std::min(tiles++, kParts - 1) * tile.steps * kLineFloats;
  };
  int p = 0;
  if constexpr (kVectors == 2) {
    for (; tile.pixels - p > 4 && tile.pixels >= 8; p += 8)
      multiply_in_registers<8, kVectors>(tile, std::min(p, tile.pixels - 8), block, upcoming(),
                                         epilogue);
  }
  for (; tile.pixels - p > 1 && tile.pixels >= 4; p += 4)
    multiply_in_registers<4, kVectors>(tile, std::min(p, tile.pixels - 4), block, upcoming(),
                                       epilogue);
  for (; p < tile.pixels; ++p)
    multiply_in_registers<1, kVectors>(tile, p, block, upcoming(), epilogue);
}

// Returns the sums of four vectors' lanes.
HWY_INLINE hn::Vec<SomeFloats<kQuad>> sum_each(const hn::Vec<Floats> (&of)[kQuad]) {
  const Floats d;
  const auto fold = [&](auto a, auto b) HWY_ATTR {
    return hn::Add(hn::InterleaveLower(d, a, b), hn::InterleaveUpper(d, a, b));
  };
  const auto quads = fold(fold(of[0], of[2]), fold(of[1], of[3]));
  const auto halve = [](auto sums) HWY_ATTR {
    const hn::Half<hn::DFromV<decltype(sums)>> half;
    return hn::Add(hn::LowerHalf(half, sums), hn::UpperHalf(half, sums));
  };
  return halve(halve(quads));
}

// Fills pixels of a tile, from its pixel `first` on.
template <int kPixels>
HWY_INLINE void normalise_pixels(const float* from, int pitch, const float* scales, int first,
                                 UnitTile& tile) {
  const Floats d;
  const int whole = pitch - pitch % kLanes;
  const auto last = hn::FirstN(d, pitch - whole);
  const auto for_each_term = [&](int begin, int end, const auto& visit) HWY_ATTR {
    int i = begin;
    for (; i < std::min(end, whole); i += kLanes) {
      const auto scale = hn::Load(d, scales + i);
#pragma GCC unroll 4
      for (int p = 0; p < kPixels; ++p)
        visit(p, i, hn::Mul(hn::LoadU(d, from + ptrdiff_t{p} * pitch + i), scale));
    }
    if (i >= end) return;
#pragma GCC unroll 4
    for (int p = 0; p < kPixels; ++p) {
      visit(p, i,
            hn::Mul(hn::MaskedLoad(last, d, from + ptrdiff_t{p} * pitch + i),
                    hn::Load(d, scales + i)));
    }
  };
  const int paired = 2 * tile.steps;
  const int terms = 3 * tile.steps;
  const int all_paired = paired - paired % kLanes;
  hn::Vec<Floats> squares[kQuad]{};
  hn::Vec<Floats> pairs[kQuad]{};
  for_each_term(0, all_paired, [&](int p, int /*i*/, auto term) HWY_ATTR {
    squares[p] = hn::MulAdd(term, term, squares[p]);
    pairs[p] = hn::MulAdd(term, hn::Reverse2(d, term), pairs[p]);
  });
  const auto last_pairs = hn::FirstN(d, paired - all_paired);
  for_each_term(all_paired, all_paired + kLanes, [&](int p, int /*i*/, auto term) HWY_ATTR {
    squares[p] = hn::MulAdd(term, term, squares[p]);
    pairs[p] = hn::MulAdd(hn::IfThenElseZero(last_pairs, term), hn::Reverse2(d, term), pairs[p]);
  });
  for_each_term(all_paired + kLanes, terms, [&](int p, int /*i*/, auto term) HWY_ATTR {
    squares[p] = hn::MulAdd(term, term, squares[p]);
  });

  const SomeFloats<kQuad> quad;
  const auto lengths =
      hn::Sqrt(hn::Min(hn::Max(sum_each(squares), hn::Set(quad, std::numeric_limits<float>::min())),
                       hn::Set(quad, std::numeric_limits<float>::max())));
  const auto inverses = hn::Div(hn::Set(quad, 1.0F), lengths);
  hn::StoreU(lengths, quad, &tile.lengths[first]);
  // Each pair has been counted in both of its lanes.
  hn::StoreU(hn::Mul(hn::Mul(sum_each(pairs), inverses), hn::Mul(inverses, hn::Set(quad, 0.5F))),
             quad, &tile.pair_sums[first]);
  float factors[kQuad];
  hn::StoreU(inverses, quad, factors);
  hn::Vec<Floats> factor[kPixels];
#pragma GCC unroll 4
  for (int p = 0; p < kPixels; ++p) factor[p] = hn::Set(d, factors[p]);
  const size_t to_pitch = tile.pitch;
  float* to = tile.terms + first * to_pitch;
  for_each_term(0, terms, [&](int p, int i, auto term) HWY_ATTR {
    hn::Store(hn::Mul(term, factor[p]), d, to + p * to_pitch + i);
  });
}

class WinogradConvolution {
 public:
  WinogradConvolution(const BoundLayer& layer, const Conv& conv, const UnitWeights& unit)
      : steps_(divide_up(layer.input.channels, 3)),
        // An odd number of lines keeps the pixels in different sets of the cache.
        pitch_((divide_up(std::max(3 * steps_, layer.input.pitch), kLineFloats) | 1) *
               kLineFloats) {
    const int outputs = layer.output.pitch;
    size_t floats = pitch_;
    for (int left = divide_up(outputs, kLanes), first = 0; left > 0;) {
      const int vectors = left == 3 ? 3 : 2;
      blocks_.push_back({std::min(first, outputs - vectors * kLanes), vectors, floats});
      floats += size_t{kLanes} * vectors * (kHeadRows + 3 * steps_);
      first += vectors * kLanes;
      left -= vectors;
    }
    const BufferPtr packed = allocate_host(floats * sizeof(float));
    std::ranges::copy(unit.input_scales, packed->write_floats());
    for (const Channels& block : blocks_) pack(conv, unit, block, packed->write_floats());
    weights_ = share_weights(packed);
    floats_ = weights_->read_floats();
  }

  size_t packed_floats() const { return weights_->size() / sizeof(float); }
  size_t scratch_floats() const { return pitch_ * kLongestTile; }

  void run(const BoundLayer& layer, const Band& band) const {
    const Epilogue epilogue(layer, band.begin);
    const size_t output_pitch = layer.output.pitch;
    const int end = (band.end - band.begin) * layer.output.width;
    UnitTile tile;
    tile.terms = band.scratch;
    tile.pitch = pitch_;
    tile.steps = steps_;
    for (int first = 0; first < end; first += tile.pixels) {
      tile.pixels = end - first <= kLongestTile ? end - first : kTilePixels;
      normalise(layer.input.row(band.begin) + ptrdiff_t{first} * layer.input.pitch,
                layer.input.pitch, tile);
      for (size_t i = 0; i < blocks_.size(); ++i) {
        const Channels& channels = blocks_[i];
        const Block block{floats_ + channels.start,
                          floats_ + blocks_[std::min(i + 1, blocks_.size() - 1)].start,
                          first * output_pitch + channels.first, output_pitch};
        (channels.vectors == 2 ? multiply_tile<2> : multiply_tile<3>)(tile, block, epilogue);
      }
    }
  }

 private:
  struct Channels {
    int first;
    int vectors;
    size_t start;  // Of their weights.
  };

  void pack(const Conv& conv, const UnitWeights& unit, const Channels& block, float* packed) const {
    const int inputs = static_cast<int>(unit.input_scales.size());
    const size_t floats = size_t{kLanes} * block.vectors;
    for (size_t lane = 0; lane < floats && block.first + lane < conv.bias.size(); ++lane) {
      const size_t channel = block.first + lane;
      const auto weight = [&](int term) {
        return term < inputs ? unit.values[channel * inputs + term] : 0.0F;
      };
      float* head = packed + block.start + lane;
      float* to = head + kHeadRows * floats;
      double pair_sum = 0;
      for (int step = 0; step < steps_; ++step, to += 3 * floats) {
        to[0] = weight(2 * step);
        to[floats] = weight(2 * step + 1);
        to[2 * floats] = weight(2 * steps_ + step);
        pair_sum += static_cast<double>(to[0]) * to[floats];
      }
      head[kPairSums * floats] = static_cast<float>(-pair_sum);
      head[kLengths * floats] = unit.lengths[channel];
      head[kBiases * floats] = conv.bias[channel];
    }
  }

  void normalise(const float* from, size_t pitch, UnitTile& tile) const {
    int p = 0;
    for (; p + kQuad <= tile.pixels; p += kQuad)
      normalise_pixels<kQuad>(from + p * pitch, static_cast<int>(pitch), floats_, p, tile);
    for (; p < tile.pixels; ++p)
      normalise_pixels<1>(from + p * pitch, static_cast<int>(pitch), floats_, p, tile);
  }

  int steps_;
  size_t pitch_;
  std::vector<Channels> blocks_;
  BufferPtr weights_;  // The scales of the inputs, and then the blocks.
  const float* floats_ = nullptr;
};

std::optional<RowKernel> prepare_winograd_conv(const BoundLayer& layer, const Conv& conv) {
  // In multiply-adds of the usual kernel, as measured on Zen 5.
  const int64_t inputs = layer.input.channels;
  const int64_t outputs = layer.output.pitch;
  if (outputs < int64_t{3} * kLanes ||
      inputs * round_up(outputs, int64_t{kLanes}) * 3 / 4 + 9 * (inputs + outputs) >=
          inputs * outputs)
    return std::nullopt;
  const std::optional<UnitWeights> unit = UnitWeights::of(conv);
  if (!unit) return std::nullopt;
  const auto convolution = std::make_shared<const WinogradConvolution>(layer, conv, *unit);
  return RowKernel{std::bind_front(&WinogradConvolution::run, convolution),
                   convolution->packed_floats(), convolution->scratch_floats()};
}

#else

std::optional<RowKernel> prepare_winograd_conv(const BoundLayer& /*layer*/, const Conv& /*conv*/) {
  return std::nullopt;
}

#endif

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(prepare_winograd_conv);

std::optional<RowKernel> prepare_winograd(const BoundLayer& layer, const Conv& conv) {
  constexpr int kLeastPixels = 32;   // Fewer wait for their weights.
  constexpr int kMostInputs = 2048;  // About a megabyte for each thread.
  if (!has_spare_adders() || !layer.is_pointwise(conv.window) || layer.operand.exists() ||
      layer.output.pixels() < kLeastPixels || layer.input.pitch > kMostInputs) {
    return std::nullopt;
  }
  return CAMEO_DISPATCH(prepare_winograd_conv)(layer, conv);
}

}  // namespace cameo::cpu
#endif
