#version 450
#include "tensor.glsl"

const bool kMaximum = kVariant != 0;

void main() {
  const int quad = item_index() % output_quads;
  const int pixel = item_index() / output_quads;
  if (pixel >= output_pixels()) return;

  const ivec2 origin = window_origin(pixel);
  const ivec2 begin = max(origin, 0);
  const ivec2 end = min(origin + ivec2(window_width, window_height), ivec2(input_width, input_height));
  vec4 result = kMaximum ? inputs(input_index(begin) + quad) : vec4(0.0);
  for (int y = begin.y; y < end.y; ++y) {
    for (int x = begin.x; x < end.x; ++x) {
      const vec4 value = inputs(input_index(ivec2(x, y)) + quad);
      result = kMaximum ? max(result, value) : result + value;
    }
  }
  store(pixel, quad, kMaximum ? result : result / float((end.x - begin.x) * (end.y - begin.y)));
}
