#version 450
// One direction of cameo::Blur or of cameo::Mosaic. An invocation makes one cell.
#include "common.glsl"

// The second pass runs down the columns, and divides by the weight.
layout(constant_id = 0) const bool kSecond = false;

layout(binding = 0) restrict writeonly buffer Output { vec4 outputs[]; };
layout(binding = 1) readonly buffer Input { vec4 inputs[]; };

// It sums the cell's own block and `radius` cells more to each side.
layout(push_constant) uniform Blur {
  ivec2 size;
  int block, radius;
  float falloff, peak;
};

void main() {
  const int index = item_index();
  if (index >= size.x * size.y) return;

  const int position = kSecond ? index / size.x : index % size.x;
  const int before = position % block;
  const int last = min(block - 1 - before + radius, (kSecond ? size.y : size.x) - 1 - position);
  vec4 sum = vec4(0.0);
  for (int t = -min(before + radius, position); t <= last; ++t) {
    sum += exp(falloff * float(t * t)) * inputs[index + t * (kSecond ? size.x : 1)];
  }
  sum *= peak;
  outputs[index] = kSecond ? vec4(sum.xyz / sum.w, sum.w) : sum;
}
