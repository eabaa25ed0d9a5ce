#version 450
// cameo::Draw, for one plane. A group takes a tile of 8 words by 8 rows that some stroke touches.
#include "common.glsl"
#include "samples.glsl"

const int kTileSide = 8;
const int kStrokeWords = 8;

layout(constant_id = 0) const int kGroupSamples = 1;

layout(binding = 0) restrict buffer Plane { uint plane[]; };
// The strokes; for each tile its place, and the start and end of its list; and those lists.
layout(binding = 1) readonly buffer Table { int table[]; };

layout(push_constant) uniform Draw {
  vec4 centres, edges;  // Of each sample of a group, in the strokes' units.
  ivec4 components;
  float group_width, first_y, row_height;
  int packing, row_samples, first_row, end_row;
  int first_tile, tile_count;
  uint base, stride;
};

float number(int index) { return intBitsToFloat(table[index]); }

#define PICK(values, lanes) \
  vec4(values[(lanes).x], values[(lanes).y], values[(lanes).z], values[(lanes).w])

void main() {
  if (group_index() >= tile_count) return;
  const int tile = first_tile + 3 * group_index();
  const int lane = int(gl_LocalInvocationID.x);
  const int word = (table[tile] & 0xffff) * kTileSide + lane % kTileSide;
  const int row = (table[tile] >> 16) * kTileSide + lane / kTileSide;
  const ivec4 samples = word * samples_per_word(packing) + ivec4(0, 1, 2, 3);
  if (samples.x >= row_samples || row < first_row || row >= end_row) return;

  const ivec4 members = samples % kGroupSamples;
  const vec4 x = vec4(samples / kGroupSamples) * group_width + PICK(centres, members);
  const float y = float(row) * row_height + first_y;
  const vec4 width = PICK(edges, members);
  const ivec4 component = ivec4(PICK(components, members));
  const vec4 in_row = vec4(lessThan(samples, ivec4(row_samples)));

  const uint address = (base + uint(row) * stride) / 4 + uint(word);
  const uint stored = plane[address];
  const uvec4 before = unpack_word(packing, stored);
  vec4 codes = vec4(before);
  for (int entry = table[tile + 1]; entry < table[tile + 2]; ++entry) {
    // Stroke::cover().
    const int stroke = table[entry] * kStrokeWords;
    const vec2 from = vec2(number(stroke), number(stroke + 1));
    const vec2 axis = vec2(number(stroke + 2), number(stroke + 3)) - from;
    const vec4 along =
        clamp(((x - from.x) * axis.x + (y - from.y) * axis.y) / max(dot(axis, axis), 1e-6), 0.0, 1.0);
    const vec4 across = x - from.x - along * axis.x;
    const vec4 down = y - from.y - along * axis.y;
    const vec4 depth = number(stroke + 4) - sqrt(across * across + down * down);
    const vec4 cover = number(stroke + 5) * clamp(depth / width + 0.5, 0.0, 1.0) * in_row;
    const ivec2 pairs = ivec2(table[stroke + 6], table[stroke + 7]);
    const vec4 colour = vec4((pairs.xxyy >> ivec4(0, 16, 0, 16)) & 0xffff);
    codes = floor(LERP(codes, PICK(colour, component), cover) + 0.5);
  }
  // Bits that belong to no code stay as they are.
  plane[address] = stored ^ pack_word(packing, before ^ uvec4(codes));
}
