#version 450
// A group averages one quad: each invocation sums its share of the pixels, and a tree joins them.
#include "tensor.glsl"

layout(local_size_x_id = 8) in;
const int kLanes = int(gl_WorkGroupSize.x);

shared vec4 partial[kLanes];

void main() {
  const int quad = min(group_index(), output_quads - 1);
  const int lane = int(gl_LocalInvocationID.x);
  const int pixels = input_width * input_height;
  vec4 sum = vec4(0.0);
  for (int pixel = lane; pixel < pixels; pixel += kLanes) sum += inputs(pixel * input_quads + quad);
  sum /= float(pixels);
  if (kOperand != kAbsent) {
    vec4 other = vec4(0.0);
    for (int pixel = lane; pixel < operand_pixels; pixel += kLanes) {
      other += operands(pixel * input_quads + quad);
    }
    sum += other / float(operand_pixels);
  }
  partial[lane] = sum;
  for (int reach = kLanes / 2; reach > 0; reach /= 2) {
    barrier();
    if (lane < reach) partial[lane] += partial[lane + reach];
  }
  if (lane == 0 && quad == group_index()) outputs[quad] = partial[0];
}
