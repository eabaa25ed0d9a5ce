#version 450
#include "tensor.glsl"

// kVariant is a cameo::Map::Function.
const int kTanh = 0, kPrelu = 1, kDivide = 2;

vec4 apply(vec4 x, vec4 operand) {
  if (kVariant == kPrelu) return mix(x, x * operand, lessThan(x, vec4(0.0)));
  if (kVariant == kDivide) return x / operand;
  if (kVariant != kTanh) return trunc(x);
  // Some drivers' own tanh() gives NaN for large values.
  const vec4 power = exp(max(-2.0 * abs(x), -60.0));
  return sign(x) * (1.0 - power) / (1.0 + power);
}

void main() {
  const int index = item_index();
  const int quad = index % output_quads;
  if (index / output_quads >= output_pixels()) return;

  const vec4 operand = kOperand == kAbsent ? vec4(0.0) : operands(kOperand == kFull ? index : quad);
  outputs[index] = mix(vec4(0.0), apply(inputs(index), operand), is_channel(quad));
}
