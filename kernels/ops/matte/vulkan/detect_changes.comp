#version 450
// cameo::DetectChanges. An invocation takes one block. The totals start at 0.
#include "common.glsl"
#include "../change_constants.h"

layout(binding = 0) restrict buffer Changes {
  uint total_noise, total_change;
  vec4 blocks[];
};
layout(binding = 1) readonly buffer Picture { vec4 pixels[]; };

layout(push_constant) uniform DetectChanges {
  ivec2 size, count;
  uint lead, first;
};

void main() {
  const int index = item_index();
  if (index >= count.x * count.y) return;

  const ivec2 begin = kBlock * ivec2(index % count.x, index / count.x);
  const ivec2 end = min(begin + kBlock, size);
  vec3 sum = vec3(0.0);
  for (int y = begin.y; y < end.y; ++y) {
    for (int x = begin.x; x < end.x; ++x) sum += pixels[lead / 16 + y * size.x + x].rgb;
  }
  const vec3 mean = sum / float((end.x - begin.x) * (end.y - begin.y));
  const vec3 held = first != 0 ? mean : blocks[index].rgb;
  const vec3 changes = abs(mean - held);
  const float change = max(changes.r, max(changes.g, changes.b));
  const float kept = kMemory * clamp(2.0 - 2.0 * change / kForgotten, 0.0, 1.0);
  blocks[index] = vec4(LERP(mean, held, kept), change);
  atomicAdd(total_noise, uint(min(change, kMostNoise) * kSumUnit));
  atomicAdd(total_change, uint(min(change, kMostChange) * kSumUnit));
}
