#version 450
// An invocation takes all channels of one pixel, for a Softmax or, with kVariant, an ArgMax.
#include "tensor.glsl"

vec4 power_of(int first, int quad, float largest) {
  const vec4 power = exp(clamp(inputs(first + quad) - largest, -60.0, 0.0));
  return mix(vec4(0.0), power, is_channel(quad));
}

void main() {
  const int pixel = item_index();
  if (pixel >= output_pixels()) return;

  const int first = pixel * input_quads;
  float largest = inputs(first).x;
  int place = 0;
  for (int quad = 0; quad < input_quads; ++quad) {
    const vec4 values = mix(vec4(largest), inputs(first + quad), is_channel(quad));
    const float best = max(max(values.x, values.y), max(values.z, values.w));
    if (best > largest) {
      largest = best;
      place = 4 * quad + (values.x == best ? 0 : values.y == best ? 1 : values.z == best ? 2 : 3);
    }
  }
  if (kVariant != 0) {
    outputs[pixel] = vec4(float(place), 0.0, 0.0, 0.0);
    return;
  }

  vec4 sums = vec4(0.0);
  for (int quad = 0; quad < input_quads; ++quad) sums += power_of(first, quad, largest);
  const float scale = 1.0 / (sums.x + sums.y + sums.z + sums.w);
  for (int quad = 0; quad < input_quads; ++quad) {
    outputs[first + quad] = power_of(first, quad, largest) * scale;
  }
}
