// Reads a cameo::Matte.
#include "fixed.glsl"

layout(binding = 5) readonly buffer Tiles { uint tiles[]; };
layout(binding = 6) readonly buffer Alphas { uint alphas[]; };

uint alpha_at(uint base, int width, int x, int row) {
  const uint tile = tiles[row / kTile * tiles_in(width) + x / kTile];
  if (tile != kEdge) return tile == kPerson ? kFull : 0;
  return (alphas[alpha_word(base, width, x, row)] >> (16 * (x & 1))) & kFull;
}
