#version 450
// cameo::Draw, for one plane. A group takes a tile of 8 words by 8 rows that some stroke touches.
#include "common.glsl"

const int kTileSide = 8;
const int kStrokeWords = 7;

layout(constant_id = 0) const int kGroupBytes = 1;

layout(binding = 0) restrict buffer Plane { uint plane[]; };
// The strokes; for each tile its place, and the start and end of its list; and those lists.
layout(binding = 1) readonly buffer Table { int table[]; };

layout(push_constant) uniform Draw {
  vec4 centres, widths;  // Of each byte of a group, in pixels.
  ivec4 components;
  float centre_y;
  int group_pixels, shift_y;
  int row_bytes, first_row, end_row;
  int first_tile, tile_count;
  uint base, stride;
};

float number(int index) { return intBitsToFloat(table[index]); }

void main() {
  if (group_index() >= tile_count) return;
  const int tile = first_tile + 3 * group_index();
  const int lane = int(gl_LocalInvocationID.x);
  const int column = 4 * ((table[tile] & 0xffff) * kTileSide + lane % kTileSide);
  const int row = (table[tile] >> 16) * kTileSide + lane / kTileSide;
  if (column >= row_bytes || row < first_row || row >= end_row) return;

  const ivec4 columns = column + ivec4(0, 1, 2, 3);
  const ivec4 bytes = columns % kGroupBytes;
  const vec4 x = vec4(columns / kGroupBytes * group_pixels) +
                 vec4(centres[bytes.x], centres[bytes.y], centres[bytes.z], centres[bytes.w]);
  const float y = float(row << shift_y) + centre_y;
  const vec4 width = vec4(widths[bytes.x], widths[bytes.y], widths[bytes.z], widths[bytes.w]);
  const uvec4 shifts = 8 * uvec4(components[bytes.x], components[bytes.y], components[bytes.z],
                                 components[bytes.w]);
  const vec4 in_row = vec4(lessThan(columns, ivec4(row_bytes)));

  const uint word = (base + uint(row) * stride + uint(column)) / 4;
  const uvec4 places = uvec4(0, 8, 16, 24);
  vec4 codes = vec4((uvec4(plane[word]) >> places) & 0xffu);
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
    codes = floor(LERP(codes, vec4((uvec4(table[stroke + 6]) >> shifts) & 0xffu), cover) + 0.5);
  }
  const uvec4 parts = uvec4(codes) << places;
  plane[word] = parts.x | parts.y | parts.z | parts.w;
}
