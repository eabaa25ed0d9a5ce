#version 450
// The shares of cameo::Enlarge. An invocation makes two.
#include "picture.glsl"
#include "fixed.glsl"

layout(binding = 0) restrict writeonly buffer Output { uint shares[]; };
layout(binding = 1) readonly buffer Mask { uint mask[]; };
layout(binding = 2) readonly buffer Tiles { uint tiles[]; };

layout(push_constant) uniform Enlarge {
  ivec4 mask_x, mask_y;
  int width, channels, first_row, end_row;
  uint base;
};

uint share_of(int x, ivec3 down) {
  const ivec3 across = fixed_tap(mask_x, x);
  const ivec4 indices = (corners_of(across, down, mask_x.w) + 1) * channels - 1;
  const int share = interpolate(from_shares(GATHER(mask, indices)), across.z, down.z);
  return uint(2 * share + (share >> (kBits - 1)));
}

void main() {
  const int words = tiles_in(width) * kTile / 2;
  const int x = item_index() % words * 2;
  const int y = first_row + item_index() / words;
  if (y >= end_row || tiles[y / kTile * tiles_in(width) + x / kTile] != kEdge) return;

  const ivec3 down = fixed_tap(mask_y, y);
  shares[share_word(base, width, x, y)] = share_of(x, down) | share_of(x + 1, down) << 16;
}
