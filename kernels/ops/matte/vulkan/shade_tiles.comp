#version 450
// The last step of cameo::Refine: the reference's refined_alpha().
#include "tiles.glsl"

layout(binding = 5) readonly buffer Mask { uint mask[]; };
layout(binding = 6) readonly buffer Cells { Terms terms[]; };
layout(binding = 7) readonly buffer Codes { uint denoised[]; };

float alpha_at(ivec2 pixel) {
  const ivec2 at = pixel - corner;
  if (any(lessThan(at, ivec2(0))) || any(greaterThanEqual(at, area))) return 0.0;
  const Tap across = stretched(size.x, area.x, at.x);
  const Tap down = stretched(size.y, area.y, at.y);
  float alpha = SHARE_BETWEEN(mask, size, across, down);
  const float gate =
      strength * clamp((min(alpha, 1.0 - alpha) - kSure) / (kUnsure - kSure), 0.0, 1.0);
  if (gate > 0.0) {
    const ivec3 words = code_words(pixel);
    const uvec3 pair = uvec3(denoised[words.x], denoised[words.y], denoised[words.z]);
    const vec3 codes = vec3((pair >> (16 * (pixel.x & 1))) & 0xffffu) / code_scale;
    const Tap x = stretched(cells.x, area.x, at.x);
    const Tap y = stretched(cells.y, area.y, at.y);
    const ivec4 corners = corners_of(x, y, cells.x);
    vec4 added;
    for (int i = 0; i < 4; ++i) {
      const Terms cell = terms[corners[i]];
      added[i] = dot(vec3(cell.x, cell.y, cell.z), codes) + cell.constant + cell.last * alpha;
    }
    alpha += gate * bilinear(added, x, y);
  }
  return clamp((alpha - 0.5) * kSteepness + 0.5, 0.0, 1.0);
}

void main() {
  if (!has_work()) return;

  const ivec2 start = first_pixel();
  for (int y = start.y + parity; y < min(start.y + 2, frame.y); y += fields) {
    uint word = 0;
    for (int i = 0; i < 2; ++i) {
      word |= uint(alpha_at(ivec2(start.x + i, y)) * 65535.0 + 0.5) << (16 * i);
    }
    outputs[alpha_word(ivec2(start.x, y))] = word;
  }
}
