#version 450
// cameo::SampleRegion. An invocation makes one pixel.
#include "source.glsl"

layout(constant_id = 0) const bool kBlackBorder = false;

layout(binding = 0) restrict writeonly buffer Output { vec4 outputs[]; };

layout(push_constant) uniform SampleRegion {
  mat3x4 matrix;
  vec2 per_x, per_y, origin;  // To the samples of component 0, which has one for each pixel.
  int packed_frame, packed_size, packed_rows;
  Source sources[3];
  float low;
  uint lead;
};

ivec2 halves(int word) { return ivec2(word & 0xffff, word >> 16); }

float interpolate(int component, Source source, vec2 pixel) {
  const ivec2 shift = shift_of(source);
  const vec2 at = (pixel + 0.5 * vec2(1 - site_of(source))) / vec2(ivec2(1) << shift);
  const ivec2 count = ((halves(packed_frame) - 1) >> shift) + 1;
  return load_between(component, source, tap_at(at.x, count.x), tap_at(at.y, count.y));
}

void main() {
  const int index = item_index();
  const ivec2 frame = halves(packed_frame);
  const ivec2 size = halves(packed_size);
  if (index >= size.x * size.y) return;

  const vec2 at = per_x * float(index % size.x) + (per_y * float(index / size.x) + origin);
  const int row = tap_at(at.y, frame.y).first;
  if (row < halves(packed_rows).x || row >= halves(packed_rows).y) return;

  const vec4 codes = vec4(interpolate(0, sources[0], at), interpolate(1, sources[1], at),
                          interpolate(2, sources[2], at), 1.0);
  const vec2 inside = kBlackBorder ? clamp(min(at + 1.0, vec2(frame) - at), 0.0, 1.0) : vec2(1.0);
  const vec3 rgb = clamp(codes * matrix, 0.0, 1.0) * (inside.x * inside.y);
  outputs[lead / 16 + index] = vec4(low + rgb * (1.0 - low), 0.0);
}
