// Converts runs of a row between any packing and one uint16_t for each sample.
#pragma once

#include "kernels/core/samples.h"

namespace cameo::cpu {

// Both work on the samples from `first` on, whose codes start `codes`. Neither touches anything
// beyond `count` codes, or the bytes that hold their samples.
void unpack_samples(Packing packing, const uint8_t* row, int first, int count, uint16_t* codes);
// The codes must fit. Two threads must not write samples of one word of v210.
void pack_samples(Packing packing, const uint16_t* codes, int first, int count, uint8_t* row);

}  // namespace cameo::cpu
