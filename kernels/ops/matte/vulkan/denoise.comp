#version 450
// cameo::Denoise. An invocation takes one quad.
#include "common.glsl"
#include "../refine_constants.h"

layout(binding = 0) restrict buffer Output { vec4 outputs[]; };
layout(binding = 1) readonly buffer Colours { vec4 colours[]; };

layout(push_constant) uniform Denoise {
  int count;
  float grain;
  uint first;
};

void main() {
  const int index = item_index();
  if (index >= count) return;

  const vec3 now = colours[index].rgb;
  const vec3 held = first != 0 ? now : outputs[index].rgb;
  const vec3 changes = abs(now - held);
  const float change = max(changes.r, max(changes.g, changes.b));
  const float kept = first != 0 ? 0.0 : kCalm * clamp(2.0 - change / grain, 0.0, 1.0);
  outputs[index] = vec4(LERP(now, held, kept), kept);
}
