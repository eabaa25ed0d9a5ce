#version 450
// A step of cameo::Refine: the reference's discriminant(). An invocation takes one cell.
#include "picture.glsl"
#include "refine.glsl"

layout(binding = 0) restrict writeonly buffer Output { Terms outputs[]; };
layout(binding = 1) readonly buffer Cells { vec4 weighed[]; };

layout(push_constant) uniform FitCells {
  ivec2 cells;
};

// By LDL', which keeps its precision when the colours lie along a line.
vec3 solve(mat3 s, vec3 v) {
  const vec2 l = s[0].yz / s[0].x;
  const float d1 = s[1].y - l.x * s[0].y;
  const float s21 = s[1].z - l.y * s[0].y;
  const float l21 = s21 / d1;
  const float v1 = v.y - l.x * v.x;
  const float z = (v.z - l.y * v.x - l21 * v1) / (s[2].z - l.y * s[0].z - l21 * s21);
  const float y = v1 / d1 - l21 * z;
  return vec3(v.x / s[0].x - l.x * y - l.y * z, y, z);
}

void main() {
  const int index = item_index();
  if (index >= cells.x * cells.y) return;

  const ivec2 at = ivec2(index % cells.x, index / cells.x);
  const ivec2 first = max(at - kReach, 0);
  const ivec2 last = min(at + kReach, cells - 1);
  // Colours are taken about the cell's own, which keeps their squares small.
  const vec3 own = weighed[index].rgb;
  vec4 background = vec4(0.0);
  vec4 person = vec4(0.0);
  mat3 products = mat3(0.0);
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) {
      const vec4 cell = weighed[y * cells.x + x];
      const vec3 colour = cell.rgb - own;
      const vec2 sides = vec2(1.0 - cell.w, cell.w);
      const vec2 weights = (sides * sides) * (sides * sides) + kLeastWeight;
      background += weights.x * vec4(colour, 1.0);
      person += weights.y * vec4(colour, 1.0);
      products += outerProduct((weights.x + weights.y) * colour, colour);
    }
  }
  const vec3 behind = background.rgb / background.w;
  const vec3 front = person.rgb / person.w;
  const mat3 scatter =
      products - outerProduct(background.rgb, behind) - outerProduct(person.rgb, front);
  const vec3 factors =
      solve(scatter / (background.w + person.w) + mat3(kLeastVariance), front - behind) *
      (min(min(background.w, person.w) / kPresent, 1.0) / kEvenDistance);
  outputs[index] = Terms(factors.r, factors.g, factors.b, -dot(factors, behind + own),
                         dot(factors, front - behind));
}
