// Splits a row of unpacked samples into a row for each component, and joins them again.
#pragma once

#include "kernels/core/format.h"
#include "kernels/ops/common/cpu/samples.h"

namespace cameo::cpu {

// These work in whole vectors, so every row has this many spare values after its end.
inline constexpr int kRowSlack = 160;

// Returns `to`, or `samples` if they hold nothing else.
uint16_t* split_component(uint16_t* samples, const Component& component, int count, uint16_t* to);

// `rows` is by component. Returns `samples`, or the only component's row.
const uint16_t* weave_components(const PlaneLayout& layout,
                                 const std::array<const uint16_t*, 4>& rows, int groups,
                                 uint16_t* samples);

// pack_samples() from the start of a word, which fills the rest of the last word of v210 with
// zeros.
inline void pack_words(Packing packing, const uint16_t* codes, int first, int count, uint8_t* row) {
  pack_samples(packing, codes, first, count, row);
  if (packing != Packing::v210) return;
  for (int sample = first + count; sample % 3 != 0; ++sample) store_sample(packing, row, sample, 0);
}

}  // namespace cameo::cpu
