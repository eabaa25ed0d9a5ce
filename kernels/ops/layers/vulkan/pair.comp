#version 450
// A group takes one pixel through two layers. It makes all channels of the first in shared memory,
// and from those its share of a 1x1 convolution's. kVariant is 0 if the first is depthwise, and
// otherwise the slices of that 1x1 convolution.
#include "tensor.glsl"

QUADS(5, FirstWeights, first_weights)

const int kMostMiddleQuads = 256;
const int kFirstSlices = kVariant > 0 ? kVariant : 1;
const int kFirstItems = kGroupSize / kFirstSlices;
const int kItems = kGroupSize / kSlices;

shared vec4 middle[kMostMiddleQuads];
shared vec4 partial[kGroupSize];

// The lanes of the first slice get the sums over all slices.
vec4 join(vec4 sum, int slices) {
  if (slices == 1) return sum;
  const int lane = int(gl_LocalInvocationID.x), items = kGroupSize / slices;
  partial[lane] = sum;
  barrier();
  if (lane < items) {
    for (int other = 1; other < slices; ++other) sum += partial[lane + other * items];
  }
  barrier();
  return sum;
}

vec4 first_depthwise(int pixel, int quad) {
  const ivec2 origin = window_origin(pixel);
  vec4 sum = first_weights(quad);
  int next = middle_quads + quad;
  for (int y = 0; y < window_size().y; ++y) {
    for (int x = 0; x < window_size().x; ++x, next += middle_quads) {
      sum += first_weights(next) * load_at(origin + dilated(x, y), quad);
    }
  }
  return sum;
}

#define BLOCK(table, row, quads)                                                \
  mat4(table(row), table(row + quads), table(row + 2 * quads), table(row + 3 * quads))

vec4 first_pointwise(int pixel, int quad, int slice) {
  vec4 sum = slice == 0 ? first_weights(quad) : vec4(0.0);
  for (int i = slice; i < input_quads; i += kFirstSlices) {
    const int row = (1 + 4 * i) * middle_quads + quad;
    sum += BLOCK(first_weights, row, middle_quads) * inputs(pixel * input_quads + i);
  }
  return sum;
}

// A lane without work repeats the last quad, so that all reach the barriers together.
void main() {
  const int lane = int(gl_LocalInvocationID.x);
  const int portions = (output_quads + kItems - 1) / kItems;
  const int portion = group_index() % portions;
  const int pixel = group_index() / portions;
  if (pixel >= output_pixels()) return;

  for (int done = 0; done < middle_quads; done += kFirstItems) {
    const int item = done + lane % kFirstItems, slice = lane / kFirstItems;
    const int quad = min(item, middle_quads - 1);
    const vec4 sum = kVariant == 0 ? first_depthwise(pixel, quad)
                                   : join(first_pointwise(pixel, quad, slice), kFirstSlices);
    if (slice == 0 && item == quad) {
      middle[quad] = finish_partner(pixel * middle_quads + quad, sum, portion == 0);
    }
  }
  barrier();

  const int item = portion * kItems + lane % kItems, slice = lane / kItems;
  const int quad = min(item, output_quads - 1);
  vec4 sum = slice == 0 ? weights(quad) : vec4(0.0);
  for (int i = slice; i < middle_quads; i += kSlices) {
    const int row = (1 + 4 * i) * output_quads + quad;
    sum += BLOCK(weights, row, output_quads) * middle[i];
  }
  sum = join(sum, kSlices);
  if (slice == 0 && item == quad) store(pixel, quad, sum);
}
