#version 450
// A step of cameo::Refine: puts the mask's alpha beside each cell's colour.
#include "picture.glsl"
#include "refine.glsl"

layout(binding = 0) restrict writeonly buffer Output { vec4 outputs[]; };
layout(binding = 1) readonly buffer Mask { uint mask[]; };
layout(binding = 2) readonly buffer Colours { vec4 colours[]; };

layout(push_constant) uniform WeighCells {
  ivec2 cells, size;
};

void main() {
  const int index = item_index();
  if (index >= cells.x * cells.y) return;

  const Tap x = stretched(size.x, cells.x, index % cells.x);
  const Tap y = stretched(size.y, cells.y, index / cells.x);
  outputs[index] = vec4(colours[index].rgb, SHARE_BETWEEN(mask, size, x, y));
}
