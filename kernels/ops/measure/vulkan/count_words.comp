#version 450
// cameo::CountChanges, or with kMask cameo::MaskStats. It tests bits, since a driver may assume
// that no float is NaN.
#include "common.glsl"

const int kWordsEach = 16;
const uint kInfinity = 0x7f800000u;
const float kSlack = 1.0 / 1024.0;

layout(constant_id = 0) const bool kMask = false;

layout(binding = 0) buffer Output { uint counts[]; };
layout(binding = 1) readonly buffer Words { uint words[]; };
layout(binding = 2) readonly buffer Others { uint others[]; };

layout(push_constant) uniform Count {
  int size;
  uint lead;
};

void main() {
  const int first = group_index() * kGroupSize * kWordsEach + int(gl_LocalInvocationID.x);
  uvec3 found = uvec3(0);
  for (int i = first; i < min(size, first + kGroupSize * kWordsEach); i += kGroupSize) {
    const uint bits = words[i], magnitude = bits & 0x7fffffffu;
    const uint most = floatBitsToUint(bits == magnitude ? 1.0 + kSlack : kSlack);
    found += kMask ? uvec3(magnitude >= kInfinity, magnitude < kInfinity && magnitude > most,
                           bits - 1u < kInfinity)
                   : uvec3(bits != others[i], 0, 0);
  }
  for (int i = 0; i < 3; ++i) {
    if (found[i] != 0u) atomicAdd(counts[lead + i], found[i]);
  }
}
