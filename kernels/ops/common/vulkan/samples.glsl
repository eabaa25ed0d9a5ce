// core/samples.h. `packing` may be a push constant or a specialization constant.

const int kPackedBytes = 0;
const int kPackedLowBits = 1;
const int kPackedHighBits = 2;
const int kPackedV210 = 3;

int samples_per_word(int packing) {
  return packing == kPackedBytes ? 4 : (packing == kPackedV210 ? 3 : 2);
}

uint max_code(int packing) { return packing == kPackedBytes ? 0xffu : 0x3ffu; }

// The word that holds a sample of the row at byte `row`, and the lowest bit of its code.
uvec2 place_of(int packing, uint row, int site) {
  const uint third = (uint(site) * 43691u) >> 17;  // Exact for every sample of a row.
  const bool v210 = packing == kPackedV210;
  const uint address = row + (v210 ? third * 4u : uint(site) << min(packing, 1));
  const uint bit = v210 ? (uint(site) - 3u * third) * 10u : (packing == kPackedHighBits ? 6u : 0u);
  return uvec2(address >> 2, (address & 3u) * 8u + bit);
}

#define LOAD_SAMPLE(words, packing, row, site) \
  ((words[place_of(packing, row, site).x] >> place_of(packing, row, site).y) & max_code(packing))

// Shaders write whole words. Word w of an aligned row holds the samples from w * samples_per_word() on.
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
  const uvec4 used = uvec4(lessThan(ivec4(0, 1, 2, 3), ivec4(samples_per_word(packing))));
  const uvec4 parts = (codes * used) << bits_in_word(packing);
  return parts.x | parts.y | parts.z | parts.w;
}
