#version 450
// The alphas of cameo::Upsample. An invocation makes two.
#include "picture.glsl"
#include "fixed.glsl"

layout(binding = 0) restrict writeonly buffer Output { uint alphas[]; };
layout(binding = 1) readonly buffer Mask { uint mask[]; };
layout(binding = 2) readonly buffer Tiles { uint tiles[]; };

layout(push_constant) uniform Upsample {
  ivec4 mask_x, mask_y;
  int width, channels, first_row, end_row;
  uint base;
};

uint alpha_of(int x, ivec3 down) {
  const ivec3 across = fixed_tap(mask_x, x);
  const ivec4 indices = (corners_of(across, down, mask_x.w) + 1) * channels - 1;
  const int alpha = interpolate(from_alphas(GATHER(mask, indices)), across.z, down.z);
  return uint(2 * alpha + (alpha >> (kBits - 1)));
}

void main() {
  const int words = tiles_in(width) * kTile / 2;
  const int x = item_index() % words * 2;
  const int y = first_row + item_index() / words;
  if (y >= end_row || tiles[y / kTile * tiles_in(width) + x / kTile] != kEdge) return;

  const ivec3 down = fixed_tap(mask_y, y);
  alphas[alpha_word(base, width, x, y)] = alpha_of(x, down) | alpha_of(x + 1, down) << 16;
}
