#version 450
// cameo::ChecksumRows, for one component. A group sums up one row.
#include "measure.glsl"

layout(binding = 0) restrict writeonly buffer Output { uvec2 rows[]; };

layout(push_constant) uniform ChecksumRows {
  Source source;
  int width, first_row;
  uint lead;
};

shared uvec2 parts[kGroupSize];

void main() {
  const int lane = int(gl_LocalInvocationID.x);
  uvec2 sums = uvec2(0);
  for (int x = lane; x < width; x += kGroupSize) {
    const uvec2 place = place_of(source, x, first_row + group_index());
    sums += padded_code(packing_of(source), words0[place.x], place.y) * uvec2(1u, hash_weight(x));
  }
  parts[lane] = sums;
  barrier();
  if (lane != 0) return;
  for (int other = 1; other < kGroupSize; ++other) sums += parts[other];
  rows[lead + group_index()] = sums;
}
