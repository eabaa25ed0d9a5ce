#version 450
#include "tensor.glsl"

void main() {
  const int index = item_index();
  const int quad = index % output_quads;
  const int pixel = index / output_quads;
  if (pixel >= output_pixels()) return;

  vec4 value = inputs(index);
  if (kOperand != kAbsent) value *= operands(kOperand == kFull ? index : quad);
  store(pixel, quad, value);
}
