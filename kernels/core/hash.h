// A fixed sequence of irregular numbers, for hashes and for made-up test data.
#pragma once

#include <cstdint>

namespace cameo {

// Returns odd and unrelated numbers, by which a hash weighs columns and rows.
constexpr uint32_t hash_weight(uint32_t index) {
  uint32_t bits = (index + 1) * 0x9e3779b1U;
  bits = (bits ^ bits >> 15U) * 0x85ebca6bU;
  return (bits ^ bits >> 13U) | 1U;
}

}  // namespace cameo
