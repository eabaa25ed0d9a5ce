// What every shader shares.

const int kGroupSize = 64;
layout(local_size_x = kGroupSize) in;

// Groups form one sequence, folded into two axes. The last few may lie beyond the work.
int group_index() { return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x); }
int item_index() { return group_index() * kGroupSize + int(gl_LocalInvocationID.x); }

// The two samples that a linear interpolation reads, and the weight of the second.
struct Tap {
  int first;
  int second;
  float weight;
};

// Unlike mix(), this is exact when both ends are equal, on every driver.
#define LERP(from, to, weight) ((from) + ((to) - (from)) * (weight))
