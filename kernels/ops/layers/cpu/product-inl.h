// The matrix products inside a convolution. It is compiled once for each instruction set.
#if defined(CAMEO_CPU_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_PRODUCT_INL_H
#undef CAMEO_CPU_PRODUCT_INL_H
#else
#define CAMEO_CPU_PRODUCT_INL_H
#endif

#include <array>
#include <cstring>

#include "kernels/ops/layers/cpu/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

inline constexpr int kRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 16 : 32;

// Quad q of pixel p starts at data[p * pitch + places[q]].
struct Strip {
  const float* data;
  size_t pitch;
  const int* places;
  int quads;
  bool has_fourth;  // Or else the last input of each quad is spare.
  int pixels;
};

// Some output channels. Their weights are a row of biases, and then a row for each term.
struct Block {
  const float* weights;
  size_t offset;  // Of the strip's first result, for the epilogue.
  size_t output_pitch;
  const float* upcoming;  // Weights to fetch meanwhile.
};

// Left alone, the compiler would use an index in each address, which costs x86 a micro-operation.
template <int kPixels>
HWY_INLINE std::array<const float*, kPixels> pin_pixels(const float* first, size_t pitch) {
  std::array<const float*, kPixels> pixels{};
#pragma GCC unroll 8
  for (const float*& pixel : pixels) {
    asm("" : "+r"(first));
    pixel = first;
    first += pitch;
  }
  return pixels;
}

// A term is kSplit neighbouring inputs, repeated over a vector. With more than one, a channel has
// that many lanes, which are summed at the end. That fills the vectors of a narrow block, and
// gives each load more multiplications.
template <int kSplit, class D>
HWY_INLINE hn::Vec<D> repeat_term(D d, const float* term) {
  if constexpr (kSplit == 1) {
    return hn::Set(d, *term);
  } else if constexpr (kSplit == kQuad) {
    return hn::LoadDup128(d, term);
  } else {
    double pair = 0;
    std::memcpy(&pair, term, sizeof(pair));
    return hn::BitCast(d, hn::Set(hn::Repartition<double, D>(), pair));
  }
}

// The channel that a lane belongs to, in a block of pairs. Two vectors serve a vector of channels,
// and a third serves half a vector more. Neighbours trade places in the second of each.
inline int channel_of_pair(int lane) {
  if (lane < 2 * kLanes) return lane % kLanes ^ lane / kLanes;
  return kLanes + (lane % (kLanes / 2) ^ lane % kLanes / (kLanes / 2));
}

template <int kPixels, int kVectors>
HWY_INLINE void store_pairs(const hn::Vec<Floats>* tile, const Epilogue& epilogue, size_t offset) {
  const Floats d;
  hn::Vec<Floats> sums[kPixels];
#pragma GCC unroll 8
  for (int p = 0; p < kPixels; ++p) {
    sums[p] = hn::Add(tile[p * kVectors], hn::Reverse2(d, tile[p * kVectors + 1]));
  }
  epilogue.store<kPixels, 1>(d, sums, offset);
  if constexpr (kVectors == 3) {
    const hn::Half<Floats> half;
    hn::Vec<hn::Half<Floats>> rest[kPixels];
#pragma GCC unroll 8
    for (int p = 0; p < kPixels; ++p) {
      const auto both = tile[p * kVectors + 2];
      rest[p] = hn::Add(hn::LowerHalf(half, both), hn::Reverse2(half, hn::UpperHalf(half, both)));
    }
    epilogue.store<kPixels, 1>(half, rest, offset + kLanes);
  }
}

template <int kPixels, int kVectors, int kSplit, class D>
HWY_INLINE void multiply_tile(D d, const Strip& strip, int first, const Block& block,
                              const float* upcoming, const Epilogue& epilogue) {
  const size_t lanes = hn::Lanes(d);
  const size_t pitch = strip.pitch;
  const float* HWY_RESTRICT weights = block.weights;
  const float* HWY_RESTRICT pixels = strip.data + first * pitch;
  hn::Vec<D> tile[kPixels * kVectors];
#pragma GCC unroll 32
  for (int i = 0; i < kPixels * kVectors; ++i)
    tile[i] = hn::LoadU(d, weights + i % kVectors * lanes);
  const bool has_fourth = strip.has_fourth;
  for (const int *place = strip.places, *end = place + strip.quads; place != end; ++place) {
    const auto inputs = pin_pixels<kPixels>(pixels + *place, pitch);
#pragma GCC unroll 4
    for (int k = 0; k < kQuad; k += kSplit) {
      if (k == kQuad - 1 && !has_fourth) break;
      weights += kVectors * lanes;
      if constexpr (kVectors > 1 && kSplit == 1) __builtin_prefetch(upcoming += lanes, 0, 2);
      hn::Vec<D> row[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) row[v] = hn::LoadU(d, weights + v * lanes);
#pragma GCC unroll 8
      for (int p = 0; p < kPixels; ++p) {
        const auto value = repeat_term<kSplit>(d, inputs[p] + k);
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          tile[p * kVectors + v] = hn::MulAdd(value, row[v], tile[p * kVectors + v]);
        }
      }
    }
  }
  const size_t offset = block.offset + first * block.output_pitch;
  if constexpr (kSplit == 1) {
    epilogue.store<kPixels, kVectors>(d, tile, offset);
  } else {
    store_pairs<kPixels, kVectors>(tile, epilogue, offset);
  }
}

// A last tile may move left, and compute some pixels again.
template <int kVectors, int kSplit = 1, class D = Floats>
void multiply_strip(const Strip& strip, const Block& block, const Epilogue& epilogue) {
  constexpr int kPixels = kVectors == 1 || kRegisters == 32 ? 8 : 12 / kVectors;
  constexpr int kFewer = kPixels > 4 ? 4 : 2;
  // Each of the first tiles fetches a part of the next block.
  const size_t part = size_t{kQuad} * strip.quads * hn::Lanes(D());
  int tiles = 0;
  const auto upcoming = [&] { return block.upcoming + std::min(tiles++, kVectors - 1) * part; };
  int p = 0;
  for (; strip.pixels - p > kFewer && strip.pixels >= kPixels; p += kPixels) {
    multiply_tile<kPixels, kVectors, kSplit>(D(), strip, std::min(p, strip.pixels - kPixels), block,
                                             upcoming(), epilogue);
  }
  for (; strip.pixels - p > 1 && strip.pixels >= kFewer; p += kFewer) {
    multiply_tile<kFewer, kVectors, kSplit>(D(), strip, std::min(p, strip.pixels - kFewer), block,
                                            upcoming(), epilogue);
  }
  for (; p < strip.pixels; ++p)
    multiply_tile<1, kVectors, kSplit>(D(), strip, p, block, upcoming(), epilogue);
}

// Output pixels that are a half or a quarter of a vector are stored several at once.
inline constexpr int kSplitPixels = 8;

// Sums each kSplit neighbouring lanes of a tile, into its first vectors.
template <int kSplit, class D>
HWY_INLINE void fold(D d, hn::Vec<D> (&tile)[kSplitPixels]) {
#pragma GCC unroll 3
  for (int count = kSplitPixels / 2; count >= kSplitPixels / kSplit; count /= 2) {
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      tile[i] = hn::Add(hn::ConcatEven(d, tile[2 * i + 1], tile[2 * i]),
                        hn::ConcatOdd(d, tile[2 * i + 1], tile[2 * i]));
    }
  }
}

// The strip has kSplitPixels at least, here and below.
template <int kSplit>
void multiply_split(const Strip& strip, const Block& block, const Epilogue& epilogue) {
  const Floats d;
  const size_t pitch = strip.pitch;
  for (int next = 0; next < strip.pixels; next += kSplitPixels) {
    const int first = std::min(next, strip.pixels - kSplitPixels);
    const float* HWY_RESTRICT weights = block.weights;
    const float* HWY_RESTRICT pixels = strip.data + first * pitch;
    hn::Vec<Floats> tile[kSplitPixels];
#pragma GCC unroll 8
    for (auto& sum : tile) sum = hn::LoadU(d, weights);
    for (const int *place = strip.places, *end = place + strip.quads; place != end; ++place) {
      const float* input = pixels + *place;
      hn::Vec<Floats> rows[kQuad / kSplit];
#pragma GCC unroll 2
      for (auto& row : rows) row = hn::LoadU(d, weights += kLanes);
#pragma GCC unroll 8
      for (auto& sum : tile) {
        asm("" : "+r"(input));
#pragma GCC unroll 2
        for (int k = 0; k < kQuad / kSplit; ++k) {
          sum = hn::MulAdd(repeat_term<kSplit>(d, input + k * kSplit), rows[k], sum);
        }
        input += pitch;
      }
    }
    fold<kSplit>(d, tile);
    epilogue.store<1, kSplitPixels / kSplit>(d, tile, block.offset + first * block.output_pitch);
  }
}

// For a single output channel, as a mask has. A term is all the inputs that one load takes.
using Wide = SomeFloats<kSplitPixels>;
inline constexpr int kWideTerm = hn::MaxLanes(Wide());

inline void multiply_single(const Strip& strip, const Block& block, const Epilogue& epilogue) {
  const Wide d;
  const size_t pitch = strip.pitch;
  for (int next = 0; next < strip.pixels; next += kSplitPixels) {
    const int first = std::min(next, strip.pixels - kSplitPixels);
    const float* HWY_RESTRICT weights = block.weights;
    hn::Vec<Wide> tile[kSplitPixels];
#pragma GCC unroll 8
    for (auto& sum : tile) sum = hn::LoadU(d, weights);
    for (int quad = 0; quad < strip.quads; quad += kWideTerm / kQuad) {
      const float* input = strip.data + first * pitch + strip.places[quad];
      const auto row = hn::LoadU(d, weights += kWideTerm);
#pragma GCC unroll 8
      for (auto& sum : tile) {
        asm("" : "+r"(input));
        sum = hn::MulAdd(hn::LoadU(d, input), row, sum);
        input += pitch;
      }
    }
    fold<kWideTerm>(d, tile);
    float pixels[kSplitPixels * kQuad];
    for (int i = 0; i < kSplitPixels / kWideTerm; ++i) {
      hn::StoreInterleaved4(tile[i], hn::Zero(d), hn::Zero(d), hn::Zero(d), d,
                            pixels + i * kWideTerm * kQuad);
    }
    constexpr int kVectors = kSplitPixels * kQuad / kWideTerm;
    for (int i = 0; i < kVectors; ++i) tile[i] = hn::LoadU(d, pixels + i * kWideTerm);
    epilogue.store<1, kVectors>(d, tile, block.offset + first * block.output_pitch);
  }
}

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
