#version 450
// The tiles of cameo::Upsample, or edges alone for cameo::ReadKey. An invocation sorts one.
#include "picture.glsl"
#include "fixed.glsl"

layout(binding = 0) restrict writeonly buffer Output { uint tiles[]; };
layout(binding = 1) readonly buffer Mask { uint mask[]; };

layout(push_constant) uniform SortTiles {
  ivec4 mask_x, mask_y;
  ivec2 size;
  int channels;  // 0 if there is no mask.
};

uint sort(ivec2 first, ivec2 last) {
  const int left = fixed_tap(mask_x, first.x).x;
  const int right = fixed_tap(mask_x, last.x).y;
  const int bottom = fixed_tap(mask_y, last.y).y;
  bool background = true;
  bool person = true;
  for (int y = fixed_tap(mask_y, first.y).x; y <= bottom; ++y) {
    for (int x = left; x <= right; x += 4) {
      const ivec4 indices = (y * mask_x.w + min(x + ivec4(0, 1, 2, 3), right) + 1) * channels - 1;
      const ivec4 values = from_alphas(GATHER(mask, indices));
      background = background && all(lessThanEqual(values, ivec4(kSure)));
      person = person && all(greaterThanEqual(values, ivec4(kWhole - kSure)));
    }
    if (!background && !person) return kEdge;
  }
  return person ? kPerson : kBackground;
}

void main() {
  const int index = item_index();
  const ivec2 first = ivec2(index % tiles_in(size.x), index / tiles_in(size.x)) * kTile;
  if (first.y >= size.y) return;
  tiles[index] = channels == 0 ? kEdge : sort(first, min(first + kTile, size) - 1);
}
