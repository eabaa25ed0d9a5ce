#version 450
// cameo::Sample. An invocation makes one pixel.
#include "source.glsl"

layout(binding = 0) restrict writeonly buffer Output { vec4 outputs[]; };

layout(push_constant) uniform Sample {
  mat3x4 matrix;
  ivec2 frame, size;
  Source sources[3];
  int first_row, end_row;
  uint lead;
};

float interpolate(int component, Source source, ivec2 at) {
  // Sample::axis_x() and axis_y().
  const ivec2 shift = shift_of(source);
  const ivec2 start = frame - site_of(source) * size;
  const ivec2 unit = (2 * size) << shift;
  const ivec2 count = ((frame - 1) >> shift) + 1;
  const Tap x = tap_of(ivec4(2 * frame.x, start.x, unit.x, count.x), at.x);
  const Tap y = tap_of(ivec4(2 * frame.y, start.y, unit.y, count.y), at.y);
  return load_between(component, source, x, y);
}

void main() {
  const int index = item_index();
  const ivec2 at = ivec2(index % size.x, first_row + index / size.x);
  if (at.y >= end_row) return;

  const vec4 codes = vec4(interpolate(0, sources[0], at), interpolate(1, sources[1], at),
                          interpolate(2, sources[2], at), 1.0);
  outputs[lead / 16 + index] = vec4(clamp(codes * matrix, 0.0, 1.0), 0.0);
}
