#version 450
#include "common.glsl"

const int kRank = 5;

layout(binding = 0) restrict writeonly buffer Output { uint outputs[]; };
layout(binding = 1) readonly buffer Input { uint inputs[]; };

layout(push_constant) uniform Copy {
  int extent[kRank];
  int from_stride[kRank];
  int to_stride[kRank];
  int to_offset;
  int from_offset;
};

void main() {
  int rest = item_index();
  int from = from_offset;
  int to = to_offset;
  for (int axis = kRank - 1; axis >= 0; --axis) {
    const int index = rest % extent[axis];
    rest /= extent[axis];
    from += index * from_stride[axis];
    to += index * to_stride[axis];
  }
  if (rest == 0) outputs[to] = inputs[from];
}
