#version 450
// A step of cameo::Refine: averages the discriminants around a cell into its terms.
#include "picture.glsl"
#include "refine.glsl"

layout(binding = 0) restrict writeonly buffer Output { Terms outputs[]; };
layout(binding = 1) readonly buffer Fitted { Terms fitted[]; };

layout(push_constant) uniform AverageCells {
  mat3x4 matrix;
  ivec2 cells;
};

void main() {
  const int index = item_index();
  if (index >= cells.x * cells.y) return;

  const ivec2 at = ivec2(index % cells.x, index / cells.x);
  const ivec2 first = max(at - kReach, 0);
  const ivec2 last = min(at + kReach, cells - 1);
  vec4 sum = vec4(0.0);
  float trust = 0.0;
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) {
      const Terms cell = fitted[y * cells.x + x];
      sum += vec4(cell.x, cell.y, cell.z, cell.constant);
      trust += cell.last;
    }
  }
  const vec4 terms = (matrix * sum.rgb + vec4(0.0, 0.0, 0.0, sum.w)) / (kWindow + trust);
  outputs[index] = Terms(terms.x, terms.y, terms.z, terms.w, -trust / (kWindow + trust));
}
