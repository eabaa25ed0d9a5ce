#version 450
// cameo::Downsample. A group takes 64 columns of one row of cells, so neighbours read neighbouring
// pixels. An invocation sums one column, and the first of each cell then adds those up.
#include "source.glsl"
#include "alphas.glsl"

const float kNearPerson = 1.0 / 256.0;
const float kFloor = 1e-7;

layout(binding = 0) restrict writeonly buffer Output { vec4 outputs[]; };
layout(binding = 4) readonly buffer Coarse { uint coarse[]; };

layout(push_constant) uniform Downsample {
  ivec4 coarse_x, coarse_y;
  ivec2 frame, cell;
  Source sources[3];
  int first_row, end_row;
  int first_alpha_row, alpha_row_step;  // The step is 0 if there is no matte.
  uint alphas_base, lead;
};

shared uvec3 sums[kGroupSize];
shared vec2 peaks[kGroupSize];

// Of the pixels that share a sample, the first in the cell reads it.
uint sum_column(int component, Source source, int x, int left, int top, int bottom) {
  const ivec2 shift = shift_of(source);
  if (x != left && (x & ((1 << shift.x) - 1)) != 0) return 0;
  uint sum = 0;
  for (int y = top >> shift.y; y <= bottom >> shift.y; ++y) {
    sum += load_code(component, source, x >> shift.x, y);
  }
  return sum;
}

// The largest alpha of a column, and of the coarse mask from it to the next one in its cell.
vec2 peaks_of_column(int x, int right, int top, int bottom) {
  const int first = first_alpha_row + top * alpha_row_step;
  const int last = first_alpha_row + bottom * alpha_row_step;
  uint alpha = 0;
  for (int row = first; row <= last; row += alpha_row_step) {
    alpha = max(alpha, alpha_at(alphas_base, frame.x, x, row));
  }
  const Tap across = tap_of(coarse_x, x);
  const int end = max(across.second, tap_of(coarse_x, min(x + 1, right)).first);
  const int lowest = tap_of(coarse_y, last).second;
  vec2 near = vec2(0.0);
  for (int v = tap_of(coarse_y, first).first; v <= lowest; ++v) {
    for (int u = across.first; u <= end; u += 2) {
      const ivec2 pair = v * coarse_x.w + ivec2(u, min(u + 1, end));
      near = max(near, clamp_units(uvec4(coarse[pair.x], coarse[pair.y], 0, 0)).xy);
    }
  }
  return vec2(float(alpha) / float(kFull + 1), max(near.x, near.y));
}

float samples_in(Source source, ivec2 first, ivec2 last) {
  const ivec2 count = (last >> shift_of(source)) - (first >> shift_of(source)) + 1;
  return float(count.x * count.y);
}

void main() {
  const int lane = int(gl_LocalInvocationID.x);
  const int groups = (frame.x + kGroupSize - 1) / kGroupSize;
  const int x = group_index() % groups * kGroupSize + lane;
  const int row = first_row + group_index() / groups;
  const ivec2 first = ivec2(x & -cell.x, row * cell.y);
  const ivec2 last = min(first + cell, frame) - 1;
  const bool inside = x < frame.x && row < end_row;
  if (inside) {
    sums[lane] = uvec3(sum_column(0, sources[0], x, first.x, first.y, last.y),
                       sum_column(1, sources[1], x, first.x, first.y, last.y),
                       sum_column(2, sources[2], x, first.x, first.y, last.y));
    peaks[lane] = alpha_row_step == 0 ? vec2(0.0) : peaks_of_column(x, last.x, first.y, last.y);
  }
  barrier();
  if (!inside || x != first.x) return;

  uvec3 sum = uvec3(0);
  vec2 peak = vec2(0.0);
  for (int i = lane; i <= lane + last.x - first.x; ++i) {
    sum += sums[i];
    peak = max(peak, peaks[i]);
  }
  const vec3 mean = vec3(sum) / vec3(samples_in(sources[0], first, last),
                                     samples_in(sources[1], first, last),
                                     samples_in(sources[2], first, last));
  // Downsample::weight().
  vec2 steep = 1.0 - peak;
  for (int i = 0; i < 3; ++i) steep *= steep;
  const float weight = steep.x * (steep.y * (1.0 - kNearPerson) + kNearPerson) + kFloor;
  const vec2 part = vec2(last - first + 1) / vec2(cell);
  const int columns = (frame.x + cell.x - 1) / cell.x;
  outputs[lead / 16 + (row - first_row) * columns + x / cell.x] =
      vec4(mean, 1.0) * (weight * part.x * part.y);
}
