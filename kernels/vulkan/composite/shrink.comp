#version 450
// cameo::Shrink. An invocation makes one cell.
#include "source.glsl"

layout(binding = 0) restrict writeonly buffer Output { vec4 outputs[]; };
layout(binding = 4) readonly buffer Mask { uint mask[]; };

layout(push_constant) uniform Shrink {
  ivec4 mask_x, mask_y;
  ivec2 frame;
  Source sources[3];
  int cell, first_row, end_row;
  uint lead;
};

float average(int component, Source source, ivec2 first_pixel, ivec2 last_pixel) {
  const ivec2 first = first_pixel >> shift_of(source);
  const ivec2 last = last_pixel >> shift_of(source);
  uint sum = 0;
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) sum += load_code(component, source, x, y);
  }
  return float(sum) / float((last.x - first.x + 1) * (last.y - first.y + 1));
}

float largest_share(ivec2 first, ivec2 last) {
  const int left = tap_of(mask_x, first.x).first;
  const int right = tap_of(mask_x, last.x).second;
  const int bottom = tap_of(mask_y, last.y).second;
  float largest = 0.0;
  for (int y = tap_of(mask_y, first.y).first; y <= bottom; ++y) {
    for (int x = left; x <= right; x += 2) {
      const vec4 pair =
          clamp_shares(uvec4(mask[y * mask_x.w + x], mask[y * mask_x.w + min(x + 1, right)], 0, 0));
      largest = max(largest, max(pair.x, pair.y));
    }
  }
  return largest;
}

void main() {
  const int index = item_index();
  const int columns = (frame.x + cell - 1) / cell;
  const ivec2 at = ivec2(index % columns, first_row + index / columns);
  if (at.y >= end_row) return;

  const ivec2 first = at * cell;
  const ivec2 last = min(first + cell, frame) - 1;
  const vec4 mean = vec4(average(0, sources[0], first, last), average(1, sources[1], first, last),
                         average(2, sources[2], first, last), 1.0);
  // Shrink::weight().
  const float background = 1.0 - largest_share(first, last);
  const float square = background * background;
  const float weight = square * square * square * square + 1e-5;
  outputs[lead / 16 + index] =
      mean * (weight * float((last.x - first.x + 1) * (last.y - first.y + 1)));
}
