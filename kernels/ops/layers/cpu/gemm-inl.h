// The matrix products inside a convolution. It is compiled once for each instruction set.
#if defined(CAMEO_CPU_GEMM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAMEO_CPU_GEMM_INL_H
#undef CAMEO_CPU_GEMM_INL_H
#else
#define CAMEO_CPU_GEMM_INL_H
#endif

#include <array>
#include <cstring>

#include "kernels/ops/layers/cpu/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {

// Quad q of pixel p starts at data[p * pitch + indirection[q]].
struct Tile {
  const float* data;
  size_t pitch;
  const int* indirection;
  int quads;
  bool has_fourth;  // Or else the last input of each quad is spare.
  int pixels;
};

// Some output channels. Their weights are a row of biases, and then a row for each term.
struct Block {
  const float* weights;
  size_t offset;  // Of the tile's first result, for the epilogue.
  size_t output_pitch;
  const float* upcoming;  // Weights to fetch meanwhile.
};

// Left alone, the compiler would use an index in each address, which costs x86 a micro-operation.
template <int kPixels>
HWY_INLINE std::array<const float*, kPixels> pin_pixels(const float* first, size_t pitch) {
  std::array<const float*, kPixels> pixels{};
#pragma GCC unroll 8
  for (const float*& pixel : pixels) {
    pin(first);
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

inline bool is_first_of_pair(int lane) {
  return lane % (2 * kLanes) < (lane < 2 * kLanes ? kLanes : kLanes / 2);
}

// A short block leaves out its last quad.
template <int kPixels, int kVectors, bool kShort>
HWY_INLINE void store_pairs(const hn::Vec<Floats>* registers, const Epilogue& epilogue,
                            size_t offset) {
  const Floats d;
  hn::Vec<Floats> sums[kPixels];
#pragma GCC unroll 8
  for (int p = 0; p < kPixels; ++p) {
    sums[p] = hn::Add(registers[p * kVectors], hn::Reverse2(d, registers[p * kVectors + 1]));
  }
  const hn::Half<Floats> half;
  if constexpr (kShort) {
    hn::Vec<hn::Half<Floats>> lower[kPixels];
    hn::Vec<SomeFloats<kQuad>> upper[kPixels];
#pragma GCC unroll 8
    for (int p = 0; p < kPixels; ++p) {
      lower[p] = hn::LowerHalf(sums[p]);
      upper[p] = hn::LowerHalf(hn::UpperHalf(half, sums[p]));
    }
    epilogue.store<kPixels, 1>(half, lower, offset);
    epilogue.store<kPixels, 1>(SomeFloats<kQuad>(), upper, offset + kLanes / 2);
    return;
  }
  epilogue.store<kPixels, 1>(d, sums, offset);
  if constexpr (kVectors == 3) {
    hn::Vec<hn::Half<Floats>> rest[kPixels];
#pragma GCC unroll 8
    for (int p = 0; p < kPixels; ++p) {
      const auto both = registers[p * kVectors + 2];
      rest[p] = hn::Add(hn::LowerHalf(half, both), hn::Reverse2(half, hn::UpperHalf(half, both)));
    }
    epilogue.store<kPixels, 1>(half, rest, offset + kLanes);
  }
}

// NEON multiplies by one lane of a vector, so one load serves a pixel's four inputs.
inline constexpr bool kMultipliesByLane = HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_EMU128;

// `weights` is the row before these, and becomes their last.
template <int kPixels, int kVectors, class V>
HWY_INLINE void add_quads_by_lane(const std::array<const float*, kPixels>& inputs,
                                  const float* HWY_RESTRICT& weights, bool has_fourth, V* sums) {
  const hn::DFromV<V> d;
  V quads[kPixels];
#pragma GCC unroll 8
  for (int p = 0; p < kPixels; ++p) quads[p] = hn::LoadU(d, inputs[p]);
  const auto add_lane = [&](auto lane) HWY_ATTR __attribute__((always_inline)) {
    weights += kVectors * kQuad;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      const V row = hn::LoadU(d, weights + v * kQuad);
#pragma GCC unroll 8
      for (int p = 0; p < kPixels; ++p)
        add_product(sums[p * kVectors + v], hn::Broadcast<decltype(lane)::value>(quads[p]), row);
    }
  };
  add_lane(std::integral_constant<int, 0>());
  add_lane(std::integral_constant<int, 1>());
  add_lane(std::integral_constant<int, 2>());
  if (HWY_LIKELY(has_fourth)) add_lane(std::integral_constant<int, 3>());
}

template <int kPixels, int kVectors, int kSplit, bool kShort, class D>
HWY_INLINE void multiply_in_registers(D d, const Tile& tile, int first, const Block& block,
                                      const float* upcoming, const Epilogue& epilogue) {
  const size_t lanes = hn::Lanes(d);
  const size_t pitch = tile.pitch;
  const float* HWY_RESTRICT weights = block.weights;
  const float* HWY_RESTRICT pixels = tile.data + first * pitch;
  hn::Vec<D> registers[kPixels * kVectors];
#pragma GCC unroll 32
  for (int i = 0; i < kPixels * kVectors; ++i)
    registers[i] = hn::LoadU(d, weights + i % kVectors * lanes);
  const bool has_fourth = tile.has_fourth;
  for (const int *place = tile.indirection, *end = place + tile.quads; place != end; ++place) {
    const auto inputs = pin_pixels<kPixels>(pixels + *place, pitch);
    if constexpr (kMultipliesByLane) {
      add_quads_by_lane<kPixels, kVectors>(inputs, weights, has_fourth, registers);
      __builtin_prefetch(upcoming += kLineFloats, 0, 2);
      continue;
    }
#pragma GCC unroll 4
    for (int k = 0; k < kQuad; k += kSplit) {
      if (k == kQuad - 1 && HWY_UNLIKELY(!has_fourth)) break;
      weights += kVectors * lanes;
      if (kVectors > 1 && kSplit == 1 && k * kLanes % kLineFloats == 0)
        __builtin_prefetch(upcoming += kLineFloats, 0, 2);
      hn::Vec<D> row[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) row[v] = hn::LoadU(d, weights + v * lanes);
      if (kSplit == 2 && k == 2 && !has_fourth) {
        // A third input has no partner, so it needs only one lane of each channel.
#pragma GCC unroll 8
        for (int p = 0; p < kPixels; ++p) {
#pragma GCC unroll 2
          for (int v = 0; v < kVectors; v += 2)
            add_product(registers[p * kVectors + v], hn::Set(d, inputs[p][k]), row[v]);
        }
        break;
      }
#pragma GCC unroll 8
      for (int p = 0; p < kPixels; ++p) {
        const auto value = repeat_term<kSplit>(d, inputs[p] + k);
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) add_product(registers[p * kVectors + v], value, row[v]);
      }
    }
  }
  const size_t offset = block.offset + first * block.output_pitch;
  if constexpr (kSplit == 1) {
    epilogue.store<kPixels, kVectors>(d, registers, offset);
  } else {
    store_pairs<kPixels, kVectors, kShort>(registers, epilogue, offset);
  }
}

// The last pixels may move left, and compute some pixels again.
template <int kVectors, int kSplit = 1, class D = Floats, bool kShort = false>
void multiply_tile(const Tile& tile, const Block& block, const Epilogue& epilogue) {
  constexpr int kSums = kMultipliesByLane ? 18 : kRegisters * 3 / 4;
  constexpr int kPixels = std::min(kSums / kVectors, 8);
  constexpr int kFewer = kPixels > 4 ? 4 : 2;
  // Each of the first tiles fetches a part of the next block.
  const size_t part = size_t{kQuad} * tile.quads * hn::Lanes(D());
  int tiles = 0;
  const auto upcoming = [&] { return block.upcoming + std::min(tiles++, kVectors - 1) * part; };
  int p = 0;
  for (; tile.pixels - p > kFewer && tile.pixels >= kPixels; p += kPixels) {
    multiply_in_registers<kPixels, kVectors, kSplit, kShort>(
        D(), tile, std::min(p, tile.pixels - kPixels), block, upcoming(), epilogue);
  }
  for (; tile.pixels - p > 1 && tile.pixels >= kFewer; p += kFewer) {
    multiply_in_registers<kFewer, kVectors, kSplit, kShort>(
        D(), tile, std::min(p, tile.pixels - kFewer), block, upcoming(), epilogue);
  }
  for (; p < tile.pixels; ++p)
    multiply_in_registers<1, kVectors, kSplit, kShort>(D(), tile, p, block, upcoming(), epilogue);
}

// Output pixels that are a half or a quarter of a vector are stored several at once.
inline constexpr int kSplitPixels = 8;

// Sums each kSplit neighbouring lanes of a tile, into its first vectors.
template <int kSplit, class D>
HWY_INLINE void fold(D d, hn::Vec<D> (&registers)[kSplitPixels]) {
#pragma GCC unroll 3
  for (int count = kSplitPixels / 2; count >= kSplitPixels / kSplit; count /= 2) {
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      registers[i] = hn::Add(hn::ConcatEven(d, registers[2 * i + 1], registers[2 * i]),
                             hn::ConcatOdd(d, registers[2 * i + 1], registers[2 * i]));
    }
  }
}

// The tile has kSplitPixels at least, here and below.
template <int kSplit>
void multiply_split(const Tile& tile, const Block& block, const Epilogue& epilogue) {
  const Floats d;
  const size_t pitch = tile.pitch;
  for (int next = 0; next < tile.pixels; next += kSplitPixels) {
    const int first = std::min(next, tile.pixels - kSplitPixels);
    const float* HWY_RESTRICT weights = block.weights;
    const float* HWY_RESTRICT pixels = tile.data + first * pitch;
    hn::Vec<Floats> registers[kSplitPixels];
#pragma GCC unroll 8
    for (auto& sum : registers) sum = hn::LoadU(d, weights);
    for (const int *place = tile.indirection, *end = place + tile.quads; place != end; ++place) {
      const float* input = pixels + *place;
      hn::Vec<Floats> rows[kQuad / kSplit];
#pragma GCC unroll 2
      for (auto& row : rows) row = hn::LoadU(d, weights += kLanes);
#pragma GCC unroll 8
      for (auto& sum : registers) {
        pin(input);
#pragma GCC unroll 2
        for (int k = 0; k < kQuad / kSplit; ++k) {
          sum = hn::MulAdd(repeat_term<kSplit>(d, input + k * kSplit), rows[k], sum);
        }
        input += pitch;
      }
    }
    fold<kSplit>(d, registers);
    epilogue.store<1, kSplitPixels / kSplit>(d, registers,
                                             block.offset + first * block.output_pitch);
  }
}

// For a single output channel, as a mask has. A term is all the inputs that one load takes.
using Wide = SomeFloats<kSplitPixels>;
inline constexpr int kWideTerm = hn::MaxLanes(Wide());

inline void multiply_single(const Tile& tile, const Block& block, const Epilogue& epilogue) {
  const Wide d;
  const size_t pitch = tile.pitch;
  for (int next = 0; next < tile.pixels; next += kSplitPixels) {
    const int first = std::min(next, tile.pixels - kSplitPixels);
    const float* HWY_RESTRICT weights = block.weights;
    hn::Vec<Wide> registers[kSplitPixels];
#pragma GCC unroll 8
    for (auto& sum : registers) sum = hn::LoadU(d, weights);
    for (int quad = 0; quad < tile.quads; quad += kWideTerm / kQuad) {
      const float* input = tile.data + first * pitch + tile.indirection[quad];
      const auto row = hn::LoadU(d, weights += kWideTerm);
#pragma GCC unroll 8
      for (auto& sum : registers) {
        pin(input);
        sum = hn::MulAdd(hn::LoadU(d, input), row, sum);
        input += pitch;
      }
    }
    fold<kWideTerm>(d, registers);
    float pixels[kSplitPixels * kQuad];
    for (int i = 0; i < kSplitPixels / kWideTerm; ++i) {
      hn::StoreInterleaved4(registers[i], hn::Zero(d), hn::Zero(d), hn::Zero(d), d,
                            pixels + i * kWideTerm * kQuad);
    }
    constexpr int kVectors = kSplitPixels * kQuad / kWideTerm;
    for (int i = 0; i < kVectors; ++i) registers[i] = hn::LoadU(d, pixels + i * kWideTerm);
    epilogue.store<1, kVectors>(d, registers, block.offset + first * block.output_pitch);
  }
}

}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
