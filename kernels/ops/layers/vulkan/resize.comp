#version 450
#include "tensor.glsl"

// Those of each column, and then of each row.
layout(binding = 4) readonly buffer Taps { Tap taps[]; };

vec4 across(Tap x, int y, int quad) {
  const vec4 first = inputs(input_index(ivec2(x.first, y)) + quad);
  return LERP(first, inputs(input_index(ivec2(x.second, y)) + quad), x.weight);
}

void main() {
  const int quad = item_index() % output_quads;
  const int pixel = item_index() / output_quads;
  if (pixel >= output_pixels()) return;

  const Tap x = taps[pixel % output_width];
  const Tap y = taps[output_width + pixel / output_width];
  const vec4 upper = across(x, y.first, quad);
  store(pixel, quad, LERP(upper, across(x, y.second, quad), y.weight));
}
