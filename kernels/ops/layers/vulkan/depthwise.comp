#version 450
// An invocation computes one quad of a tile of pixels, which share each weight.
#include "tensor.glsl"

void main() {
  const int quad = item_index() % output_quads;
  const int first = item_index() / output_quads * kTilePixels;
  if (first >= output_pixels()) return;

  const ivec2 a = window_origin(first), b = window_origin(first + 1);
  const ivec2 c = window_origin(first + 2), d = window_origin(first + 3);
  const vec4 bias = weights(quad);
  mat4 tile = mat4(bias, bias, bias, bias);
  int next = output_quads + quad;
  for (int y = 0; y < window_size().y; ++y) {
    for (int x = 0; x < window_size().x; ++x, next += output_quads) {
      const ivec2 shift = dilated(x, y);
      const vec4 weight = weights(next);
      tile[0] += weight * load_at(a + shift, quad);
      if (kTilePixels == 1) continue;
      tile[1] += weight * load_at(b + shift, quad);
      tile[2] += weight * load_at(c + shift, quad);
      tile[3] += weight * load_at(d + shift, quad);
    }
  }
  store_tile(first, quad, tile);
}
