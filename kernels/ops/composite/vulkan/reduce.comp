#version 450
// cameo::Reduce. An invocation makes one word of one plane.
#include "source.glsl"

layout(binding = 0) restrict writeonly buffer Output { uint outputs[]; };

layout(push_constant) uniform Reduce {
  ivec2 frame;
  Source sources[3];
  int side, packing, planes;
  int first_row, end_row;
  uint base, stride, plane_stride;
};

uint mean_of(int component, Source source, ivec2 at) {
  const ivec2 first = at * side >> shift_of(source);
  const ivec2 last = (min((at + 1) * side, frame) - 1) >> shift_of(source);
  uint sum = 0;
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) sum += load_code(component, source, x, y);
  }
  const uint count = uint((last.x - first.x + 1) * (last.y - first.y + 1));
  return (sum + count / 2) / count;
}

void main() {
  const int columns = (frame.x + side - 1) / side;
  const int per_word = samples_per_word(packing);
  const int words = (columns + per_word - 1) / per_word;
  const int word = item_index() % words;
  const int plane = item_index() / words % planes;
  const int row = first_row + item_index() / words / planes;
  if (row >= end_row) return;

  uvec4 codes = uvec4(0);
  for (int i = 0; i < min(per_word, columns - word * per_word); ++i) {
    codes[i] = mean_of(plane, sources[plane], ivec2(word * per_word + i, row));
  }
  outputs[(base + uint(plane) * plane_stride + uint(row) * stride) / 4 + word] =
      pack_word(packing, codes);
}
