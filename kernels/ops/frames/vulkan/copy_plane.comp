#version 450
// cameo::CopyFrame, for one plane. An invocation makes one word, from bytes at any alignment.
#include "picture.glsl"

layout(binding = 0) restrict writeonly buffer Output { uint outputs[]; };
layout(binding = 1) readonly buffer Input { uint inputs[]; };

layout(push_constant) uniform CopyPlane {
  int row_bytes, first_row, end_row;
  uint from_base, from_stride, to_base, to_stride;
};

void main() {
  const int words = (row_bytes + 3) / 4;
  const int column = item_index() % words * 4;
  const int row = first_row + item_index() / words;
  if (row >= end_row) return;

  // `next` is the word with the last byte, so no load leaves the row.
  const int count = min(row_bytes - column, 4);
  const uint address = from_base + uint(row) * from_stride + uint(column);
  const uint shift = (address & 3u) * 8u;
  const uint next = inputs[(address + uint(count) - 1u) >> 2];
  const uint word = inputs[address >> 2] >> shift | (shift == 0u ? 0u : next << (32u - shift));
  outputs[(to_base + uint(row) * to_stride + uint(column)) / 4] = word & (~0u >> (32 - 8 * count));
}
