#version 450
// The shares of cameo::Refine, in one field. A group takes a tile, and an invocation two pixels in
// each of two rows.
#include "source.glsl"
#include "refine.glsl"

layout(binding = 0) restrict writeonly buffer Output { uint outputs[]; };
layout(binding = 4) readonly buffer Tiles { uint tiles[]; };
layout(binding = 5) readonly buffer Mask { uint mask[]; };
layout(binding = 6) readonly buffer Cells { Terms terms[]; };

layout(push_constant) uniform ShadeTiles {
  ivec2 frame, corner, area, size, cells;
  Source sources[3];
  int first_row, end_row;  // Of tiles. The output starts at the first.
  int fields, parity;
  float strength;
};

float code_at(int component, Source source, ivec2 pixel) {
  // Refine::samples_x() and samples_y().
  const ivec2 field = ivec2(frame.x, (frame.y - parity + fields - 1) / fields);
  const ivec2 count = ((field - 1) >> shift_of(source)) + 1;
  const vec2 at = (vec2(pixel) + 0.5 * vec2(1 - site_of(source))) /
                  vec2(ivec2(1) << shift_of(source));
  return load_between(component, source, tap_at(at.x, count.x), tap_at(at.y, count.y));
}

float share_at(ivec2 pixel) {
  const ivec2 at = pixel - corner;
  if (any(lessThan(at, ivec2(0))) || any(greaterThanEqual(at, area))) return 0.0;
  const Tap across = stretched(size.x, area.x, at.x);
  const Tap down = stretched(size.y, area.y, at.y);
  float share = SHARE_BETWEEN(mask, size, across, down);
  const float gate =
      strength * clamp((min(share, 1.0 - share) - kSure) / (kUnsure - kSure), 0.0, 1.0);
  if (gate > 0.0) {
    const ivec2 in_field = ivec2(pixel.x, pixel.y / fields);
    const vec3 codes = vec3(code_at(0, sources[0], in_field), code_at(1, sources[1], in_field),
                            code_at(2, sources[2], in_field));
    const Tap x = stretched(cells.x, area.x, at.x);
    const Tap y = stretched(cells.y, area.y, at.y);
    const ivec4 corners = corners_of(x, y, cells.x);
    vec4 added;
    for (int i = 0; i < 4; ++i) {
      const Terms cell = terms[corners[i]];
      added[i] = dot(vec3(cell.x, cell.y, cell.z), codes) + cell.constant + cell.last * share;
    }
    share += gate * bilinear(added, x, y);
  }
  return clamp((share - 0.5) * kSteepness + 0.5, 0.0, 1.0);
}

void main() {
  const int across = (frame.x + kTile - 1) / kTile;
  const int tile = first_row * across + group_index();
  if (tile >= end_row * across || tiles[tile] != kEdgeTile) return;

  const int item = int(gl_LocalInvocationID.x);
  const ivec2 start = kTile * ivec2(tile % across, tile / across) + 2 * ivec2(item % 8, item / 8);
  for (int y = start.y + parity; y < min(start.y + 2, frame.y); y += fields) {
    uint word = 0;
    for (int i = 0; i < 2; ++i) {
      word |= uint(share_at(ivec2(start.x + i, y)) * 65535.0 + 0.5) << (16 * i);
    }
    outputs[((y - first_row * kTile) * across * kTile + start.x) / 2] = word;
  }
}
