#version 450
// cameo::RefinePoints. An invocation moves one point, so the heat map need not be read back.
#include "common.glsl"

const int kPointFloats = 5;
const int kReach = 3;

layout(binding = 0) restrict buffer Points { float points[]; };
layout(binding = 1) readonly buffer Heat { float heat[]; };

layout(push_constant) uniform RefinePoints {
  ivec2 size;
  int count;
  float cell;
  uint lead;
};

void main() {
  const int index = item_index();
  if (index >= count) return;

  const vec2 at = vec2(points[index * kPointFloats], points[index * kPointFloats + 1]) / cell;
  if (!(all(greaterThanEqual(at, vec2(0.0))) && all(lessThan(at, vec2(size))))) return;
  const ivec2 first = max(ivec2(at) - kReach, 0);
  const ivec2 last = min(ivec2(at) + kReach, size - 1);
  float largest = -1.0;
  vec3 sum = vec3(0.0);
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) {
      const float logit = heat[int(lead / 4) + (y * size.x + x) * count + index];
      largest = max(largest, logit);
      sum += vec3(x, y, 1.0) / (1.0 + exp(-clamp(logit, -30.0, 30.0)));
    }
  }
  if (largest < 0.0) return;
  points[index * kPointFloats] = cell * sum.x / sum.z;
  points[index * kPointFloats + 1] = cell * sum.y / sum.z;
}
