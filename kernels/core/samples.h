// A row of any plane is a sequence of samples, each with one code.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/core/geometry.h"

namespace cameo {

static_assert(std::endian::native == std::endian::little);

// How samples are stored. ops/common/vulkan/samples.glsl has the same numbers.
enum class Packing {
  bytes,
  low_bits,   // Ten bits at the bottom of 16.
  high_bits,  // Ten bits at the top of 16.
  v210,       // Three times ten bits in 32, from the bottom.
};

inline constexpr unsigned kTenBits = 0x3ff;

// Returns the bytes that are loaded at once. A plane's offset and stride are multiples of it.
constexpr int unit_bytes(Packing packing) {
  if (packing == Packing::bytes) return 1;
  return packing == Packing::v210 ? 4 : 2;
}

// A word has 32 bits.
constexpr int samples_per_word(Packing packing) {
  return packing == Packing::v210 ? 3 : 4 / unit_bytes(packing);
}

// Returns the bytes that hold a row's first `count` samples.
constexpr int bytes_of_samples(Packing packing, int count) {
  return (packing == Packing::v210 ? divide_up(count, 3) : count) * unit_bytes(packing);
}

inline uint16_t load_sample(Packing packing, const uint8_t* row, int index) {
  if (packing == Packing::bytes) return row[index];
  const size_t sample = index;
  if (packing == Packing::v210) {
    uint32_t word = 0;
    std::memcpy(&word, row + sample / 3 * sizeof(word), sizeof(word));
    return word >> (sample % 3 * 10) & kTenBits;
  }
  uint16_t half = 0;
  std::memcpy(&half, row + sample * sizeof(half), sizeof(half));
  return packing == Packing::high_bits ? half >> 6U : half & kTenBits;
}

// The code must fit. Other samples keep theirs, and spare bits beside this one become 0.
inline void store_sample(Packing packing, uint8_t* row, int index, unsigned code) {
  const size_t sample = index;
  if (packing == Packing::bytes) {
    row[sample] = static_cast<uint8_t>(code);
  } else if (packing == Packing::v210) {
    constexpr uint32_t kUsedBits = (1U << 30U) - 1;
    const size_t shift = sample % 3 * 10;
    uint32_t word = 0;
    std::memcpy(&word, row + sample / 3 * sizeof(word), sizeof(word));
    word = (word & kUsedBits & ~(kTenBits << shift)) | code << shift;
    std::memcpy(row + sample / 3 * sizeof(word), &word, sizeof(word));
  } else {
    const auto half = static_cast<uint16_t>(packing == Packing::high_bits ? code << 6U : code);
    std::memcpy(row + sample * sizeof(half), &half, sizeof(half));
  }
}

// Calls body(constant), whose type has the packing as its `value`, so that a loop need not test it.
template <class Body>
void with_packing(Packing packing, const Body& body) {
  switch (packing) {
    case Packing::bytes:
      return body(std::integral_constant<Packing, Packing::bytes>());
    case Packing::low_bits:
      return body(std::integral_constant<Packing, Packing::low_bits>());
    case Packing::high_bits:
      return body(std::integral_constant<Packing, Packing::high_bits>());
    case Packing::v210:
      return body(std::integral_constant<Packing, Packing::v210>());
  }
}

}  // namespace cameo
