// core/slots.h. `packing` may be a push constant or a specialization constant.

const int kPackedBytes = 0;
const int kPackedLowBits = 1;
const int kPackedHighBits = 2;
const int kPackedV210 = 3;

int slots_per_word(int packing) {
  return packing == kPackedBytes ? 4 : (packing == kPackedV210 ? 3 : 2);
}

uint max_code(int packing) { return packing == kPackedBytes ? 0xffu : 0x3ffu; }

// The word that holds a slot of the row at byte `row`, and the lowest bit of its code.
uvec2 place_of(int packing, uint row, int slot) {
  const uint third = (uint(slot) * 43691u) >> 17;  // Exact for every slot of a row.
  const bool v210 = packing == kPackedV210;
  const uint address = row + (v210 ? third * 4u : uint(slot) << min(packing, 1));
  const uint bit = v210 ? (uint(slot) - 3u * third) * 10u : (packing == kPackedHighBits ? 6u : 0u);
  return uvec2(address >> 2, (address & 3u) * 8u + bit);
}

#define LOAD_SLOT(words, packing, row, slot) \
  ((words[place_of(packing, row, slot).x] >> place_of(packing, row, slot).y) & max_code(packing))

// Shaders write whole words. Word w of an aligned row holds the slots from w * slots_per_word() on.
// Lanes beyond that count are ignored by pack_word(), and mean nothing after unpack_word().
uvec4 bits_in_word(int packing) {
  if (packing == kPackedBytes) return uvec4(0, 8, 16, 24);
  if (packing == kPackedV210) return uvec4(0, 10, 20, 0);
  return uvec4(0, 16, 0, 0) + (packing == kPackedHighBits ? 6u : 0u);
}

uvec4 unpack_word(int packing, uint word) {
  return (uvec4(word) >> bits_in_word(packing)) & max_code(packing);
}

// The codes must fit.
uint pack_word(int packing, uvec4 codes) {
  const uvec4 used = uvec4(lessThan(ivec4(0, 1, 2, 3), ivec4(slots_per_word(packing))));
  const uvec4 parts = (codes * used) << bits_in_word(packing);
  return parts.x | parts.y | parts.z | parts.w;
}
