// What the steps of cameo::Refine over edge tiles share. They work on one field. A group takes a
// tile, and an invocation two pixels in each of two rows.
#include "source.glsl"
#include "refine.glsl"

layout(binding = 0) restrict buffer Output { uint outputs[]; };
layout(binding = 4) readonly buffer Tiles { uint tiles[]; };

layout(push_constant) uniform EdgeTiles {
  ivec2 frame, corner, area, size, cells;
  Source sources[3];
  int first_row, end_row;  // Of tiles. The alphas and the codes start at the first.
  int fields, parity;
  float strength, code_scale;
  uint continues;
};

int tiles_across() { return (frame.x + kTile - 1) / kTile; }
int own_tile() { return first_row * tiles_across() + group_index(); }
bool has_work() { return own_tile() < end_row * tiles_across() && tiles[own_tile()] == kEdgeTile; }

ivec2 first_pixel() {
  const int item = int(gl_LocalInvocationID.x);
  return kTile * ivec2(own_tile() % tiles_across(), own_tile() / tiles_across()) +
         2 * ivec2(item % 8, item / 8);
}

// The words with a pixel's 16 bits.
int alpha_word(ivec2 pixel) {
  return ((group_index() * kTile + pixel.y % kTile) * kTile + pixel.x % kTile) / 2;
}
ivec3 code_words(ivec2 pixel) {
  const ivec3 rows = 3 * (group_index() * kTile + pixel.y % kTile) + ivec3(0, 1, 2);
  return (rows * kTile + pixel.x % kTile) / 2;
}
