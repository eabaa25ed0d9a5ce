#version 450
// An invocation computes one quad of four pixels. Neighbours take neighbouring quads, so they read
// the same inputs and consecutive weights. kVariant is a 1x1 window with no stride or padding.
#include "tensor.glsl"

layout(binding = 4) readonly buffer Weights { vec4 weights[]; };

void main() {
  const int quad = item_index() % output_quads;
  const int first = item_index() / output_quads * kTilePixels;
  if (first >= output_pixels()) return;

  const ivec2 a = window_origin(first), b = window_origin(first + 1);
  const ivec2 c = window_origin(first + 2), d = window_origin(first + 3);
  const vec4 bias = weights[quad];
  mat4 tile = mat4(bias, bias, bias, bias);
  int next = output_quads + quad;
  for (int tap = 0; tap < (kVariant ? 1 : window_height * window_width); ++tap) {
    const ivec2 shift = kVariant ? ivec2(0) : ivec2(tap % window_width, tap / window_width);
    const bvec4 inside =
        bvec4(is_inside(a + shift), is_inside(b + shift), is_inside(c + shift), is_inside(d + shift));
    const ivec4 index = ivec4(input_index(a + shift), input_index(b + shift),
                              input_index(c + shift), input_index(d + shift));
    for (int i = 0; i < input_quads; ++i, next += 4 * output_quads) {
      mat4 block = mat4(weights[next], weights[next + output_quads],
                        weights[next + 2 * output_quads], weights[next + 3 * output_quads]);
      if (kOperand != kAbsent) {
        const vec4 gate = operands[i];
        block = mat4(block[0] * gate.x, block[1] * gate.y, block[2] * gate.z, block[3] * gate.w);
      }
      tile += block * mat4(load_or_zero(inside.x, index.x + i), load_or_zero(inside.y, index.y + i),
                           load_or_zero(inside.z, index.z + i), load_or_zero(inside.w, index.w + i));
    }
  }
  store_tile(first, quad, tile);
}
