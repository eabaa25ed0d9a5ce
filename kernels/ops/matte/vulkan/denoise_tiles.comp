#version 450
// A step of cameo::Refine: the reference's denoised_codes().
#include "tiles.glsl"

layout(binding = 5) readonly buffer EarlierTiles { uint earlier_tiles[]; };
layout(binding = 6) readonly buffer Colours { vec4 colours[]; };

float code_at(int component, Source source, ivec2 pixel) {
  // Refine::samples_x() and samples_y().
  const ivec2 field = ivec2(frame.x, (frame.y - parity + fields - 1) / fields);
  const ivec2 count = ((field - 1) >> shift_of(source)) + 1;
  const vec2 at = (vec2(pixel) + 0.5 * vec2(1 - site_of(source))) /
                  vec2(ivec2(1) << shift_of(source));
  const ivec2 first = clamp(ivec2(floor(at)), ivec2(0), count - 1);
  const vec2 weights = clamp(at - vec2(first), 0.0, 1.0);
  // Loops keep the shader small, which some drivers need to compile it quickly.
  float code = 0.0;
  for (int i = 0; i < 4; ++i) {
    const ivec2 side = ivec2(i & 1, i >> 1);
    const ivec2 place = min(first + side, count - 1);
    const vec2 parts = abs(vec2(1 - side) - weights);
    code += parts.x * parts.y * float(load_code(component, source, place.x, place.y));
  }
  return code;
}

uvec3 denoised(ivec2 pixel, uvec3 held) {
  const ivec2 in_field = ivec2(pixel.x, pixel.y / fields);
  vec3 now;
  for (int c = 0; c < 3; ++c) now[c] = code_scale * code_at(c, sources[c], in_field);
  float kept = 0.0;
  if (continues != 0 && earlier_tiles[own_tile()] == kEdgeTile) {
    const Tap x = stretched(cells.x, area.x, pixel.x - corner.x);
    const Tap y = stretched(cells.y, area.y, pixel.y - corner.y);
    const ivec4 at = corners_of(x, y, cells.x);
    const vec3 changes = abs(now - vec3(held));
    const float change = max(changes.x, max(changes.y, changes.z));
    kept = bilinear(vec4(colours[at.x].w, colours[at.y].w, colours[at.z].w, colours[at.w].w), x, y) *
           clamp(2.0 - change / (kGrain * 65535.0), 0.0, 1.0);
  }
  return uvec3(LERP(now, vec3(held), kept) + 0.5);
}

void main() {
  if (!has_work()) return;

  const ivec2 start = first_pixel();
  for (int y = start.y + parity; y < min(start.y + 2, frame.y); y += fields) {
    const ivec2 pixel = ivec2(start.x, y);
    const ivec3 words = code_words(pixel);
    const uvec3 held = uvec3(outputs[words.x], outputs[words.y], outputs[words.z]);
    uvec3 pair = uvec3(0);
    for (int i = 0; i < 2; ++i) {
      pair |= denoised(pixel + ivec2(i, 0), (held >> (16 * i)) & 0xffffu) << (16 * i);
    }
    for (int c = 0; c < 3; ++c) outputs[words[c]] = pair[c];
  }
}
