// What the measuring shaders share with ../commands.h.
#include "source.glsl"

// load_padded_sample(), from the word that holds the sample and the place of its lowest bit.
uint padded_code(int packing, uint word, uint bit) {
  if (packing == kPackedBytes) return (word >> bit) & 0xffu;
  if (packing == kPackedLowBits) return (word >> bit) & 0xffffu;
  const uint padding = packing == kPackedV210 ? word >> 30 : (word >> (bit - 6u)) & 0x3fu;
  return ((word >> bit) & 0x3ffu) | padding << 10;
}

uint hash_weight(uint index) {
  uint bits = (index + 1u) * 0x9e3779b1u;
  bits = (bits ^ bits >> 15) * 0x85ebca6bu;
  return (bits ^ bits >> 13) | 1u;
}
