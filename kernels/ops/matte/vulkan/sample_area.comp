#version 450
// cameo::SampleArea. An invocation makes one pixel.
#include "source.glsl"

layout(binding = 0) restrict writeonly buffer Output { vec4 outputs[]; };

layout(push_constant) uniform SampleArea {
  mat3x4 matrix;
  int packed_frame, packed_corner, packed_crop, packed_size, packed_rows;
  Source sources[3];
  int origin, per_x, per_y;
  int least_rows;
};

ivec2 halves_of(int word) { return ivec2(word & 0xffff, word >> 16); }

float mean_of(int component, Source source, ivec2 at) {
  // SampleArea::columns() and rows().
  const ivec2 size = halves_of(packed_size);
  const ivec2 crop = halves_of(packed_crop);
  const ivec2 half_unit = size << shift_of(source);
  const ivec2 unit = 2 * half_unit;
  const ivec2 count = ((halves_of(packed_frame) - 1) >> shift_of(source)) + 1;
  const ivec2 centre =
      (2 * at + 1) * crop + (2 * halves_of(packed_corner) - site_of(source)) * size + half_unit;
  const bool reads_level = shift_of(sources[0]).x > 0;
  const ivec2 reach = max(crop - (reads_level ? half_unit / 2 : ivec2(0)),
                          ivec2(1, least_rows) * half_unit);
  const ivec2 begin = max(centre - reach, 0);
  const ivec2 end = min(centre + reach, count * unit);
  const ivec2 first = begin / unit;

  float sum = 0.0;
  for (int y = first.y; y * unit.y < end.y; ++y) {
    float line = 0.0;
    for (int x = first.x; x * unit.x < end.x; ++x) {
      const int covered = min(end.x, (x + 1) * unit.x) - max(begin.x, x * unit.x);
      line += float(load_code(component, source, x, y)) * float(covered);
    }
    sum += line * float(min(end.y, (y + 1) * unit.y) - max(begin.y, y * unit.y));
  }
  return sum / (float(end.x - begin.x) * float(end.y - begin.y));
}

void main() {
  const int index = item_index();
  const int width = halves_of(packed_size).x;
  const ivec2 rows = halves_of(packed_rows);
  const ivec2 at = ivec2(index % width, rows.x + index / width);
  if (at.y >= rows.y) return;

  vec4 codes = vec4(1.0);
  for (int c = 0; c < 3; ++c) codes[c] = mean_of(c, sources[c], at);
  outputs[origin + at.x * per_x + at.y * per_y] = vec4(clamp(codes * matrix, 0.0, 1.0), 0.0);
}
