#version 450
// An item is one quad of a tile of pixels. Neighbours take neighbouring quads, so they read the same
// inputs and consecutive weights. kSlices invocations share an item's input channels.
#include "tensor.glsl"

const int kItems = kGroupSize / kSlices;
shared vec4 partial[kSlices > 1 ? kGroupSize : 1];

mat4 block_of(int tap, int input_quad, int quad) {
  const int first = (1 + 4 * (tap * input_quads + input_quad)) * output_quads + quad;
  const mat4 block = mat4(weights(first), weights(first + output_quads),
                          weights(first + 2 * output_quads), weights(first + 3 * output_quads));
  if (kOperand == kAbsent) return block;
  const vec4 gate = operands(input_quad);
  return mat4(block[0] * gate.x, block[1] * gate.y, block[2] * gate.z, block[3] * gate.w);
}

void main() {
  const int lane = int(gl_LocalInvocationID.x);
  const int slice = lane / kItems;
  const int item = group_index() * kItems + lane % kItems;
  const int quad = item % output_quads;
  const int first = item / output_quads * kTilePixels;
  if (kSlices == 1 && first >= output_pixels()) return;

  const ivec2 a = window_origin(first), b = window_origin(first + 1);
  const ivec2 c = window_origin(first + 2), d = window_origin(first + 3);
  const vec4 bias = slice == 0 ? weights(quad) : vec4(0.0);
  mat4 tile = mat4(bias, bias, bias, bias);
  for (int tap = 0; tap < window_size().y * window_size().x; ++tap) {
    const ivec2 shift = dilated(tap % window_size().x, tap / window_size().x);
    const bvec4 inside =
        bvec4(is_inside(a + shift), is_inside(b + shift), is_inside(c + shift), is_inside(d + shift));
    const ivec4 index = ivec4(input_index(a + shift), input_index(b + shift),
                              input_index(c + shift), input_index(d + shift));
    for (int i = slice; i < input_quads; i += kSlices) {
      const mat4 block = block_of(tap, i, quad);
      if (kTilePixels == 1) {
        tile[0] += block * load_or_zero(inside.x, index.x + i);
      } else {
        tile += block * mat4(load_or_zero(inside.x, index.x + i), load_or_zero(inside.y, index.y + i),
                             load_or_zero(inside.z, index.z + i), load_or_zero(inside.w, index.w + i));
      }
    }
  }
  if (kSlices > 1) {
    partial[lane] = tile[0];
    barrier();
    if (slice > 0 || first >= output_pixels()) return;
    for (int other = 1; other < kSlices; ++other) tile[0] += partial[lane + other * kItems];
  }
  store_tile(first, quad, tile);
}
