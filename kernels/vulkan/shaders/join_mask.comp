#version 450
// cameo::JoinMask. An invocation makes one pixel.
#include "picture.glsl"

layout(constant_id = 0) const bool kFirst = false;

layout(binding = 0) restrict buffer Output { float outputs[]; };
layout(binding = 1) readonly buffer Mask { uint mask[]; };

layout(push_constant) uniform JoinMask {
  ivec2 from, to;
  vec2 slopes;
  vec2 per_x, per_y, origin;
};

Tap tap_at(float position, int count) {
  const float index = clamp(position - 0.5, 0.0, float(count - 1));
  const int first = clamp(int(index), 0, count - 1);
  return Tap(first, min(first + 1, count - 1), index - float(first));
}

void main() {
  const int index = item_index();
  if (index >= to.x * to.y) return;

  const vec2 at = per_x * (float(index % to.x) + 0.5) + (per_y * (float(index / to.x) + 0.5) + origin);
  const Tap x = tap_at(at.x, from.x);
  const Tap y = tap_at(at.y, from.y);
  const ivec4 corners = corners_of(x, y, from.x);
  const vec2 inside = clamp(min(at, vec2(from) - at) * slopes + 0.5, 0.0, 1.0);
  const float share = bilinear(clamp_shares(GATHER(mask, corners)), x, y) * inside.x * inside.y;
  outputs[index] = kFirst ? share : max(outputs[index], share);
}
