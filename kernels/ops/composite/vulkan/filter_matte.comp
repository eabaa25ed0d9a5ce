#version 450
// cameo::FilterMatte. A group makes a tile, and an invocation four of its alphas.
#include "picture.glsl"
#include "alphas.glsl"

const int kStep = 16;
const int kLeast = 0;
const int kMean = 2;

layout(binding = 0) restrict writeonly buffer Output { uint results[]; };
layout(binding = 1) restrict writeonly buffer OutputTiles { uint result_tiles[]; };

layout(push_constant) uniform FilterMatte {
  ivec2 size;
  int step_x, step_y;
  int kind, reach;
  int first_tile, end_tile;
  uint from_base, to_base;
};

shared uint any_bits, all_bits;

int join(int a, int b) { return kind == kMean ? a + b : kind == kLeast ? min(a, b) : max(a, b); }

int given(ivec2 pixel) {
  const ivec2 inside = clamp(pixel, ivec2(0), size - 1);
  return int(alpha_at(from_base, size.x, inside.x, inside.y));
}

uint alpha_of(ivec2 wanted) {
  const ivec2 pixel = min(wanted, size - 1);
  const ivec2 line = ivec2(step_x, step_y);
  const int whole = reach / kStep;
  int inner = given(pixel);
  for (int t = 1; t <= whole; ++t) {
    inner = join(inner, join(given(pixel - t * line), given(pixel + t * line)));
  }
  const ivec2 end = (whole + 1) * line;
  const int outer = join(inner, join(given(pixel - end), given(pixel + end)));
  const int weights = kind == kMean ? kStep + 2 * reach : kStep;
  return uint((inner * kStep + (outer - inner) * (reach % kStep) + weights / 2) / weights);
}

// Returns the kind of all tiles within reach, or else kEdge.
uint kind_around(ivec2 corner) {
  const ivec2 margin = abs(ivec2(step_x, step_y)) * (reach / kStep + 1);
  const ivec2 first = max(corner - margin, 0) / kTile;
  const ivec2 last = min(corner + kTile - 1 + margin, size - 1) / kTile;
  const uint found = tiles[first.y * tiles_in(size.x) + first.x];
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) {
      if (tiles[y * tiles_in(size.x) + x] != found) return kEdge;
    }
  }
  return found;
}

void main() {
  const int tile = first_tile + group_index();
  if (tile >= end_tile) return;
  const int lane = int(gl_LocalInvocationID.x);
  const ivec2 corner = ivec2(tile % tiles_in(size.x), tile / tiles_in(size.x)) * kTile;
  const uint around = kind_around(corner);
  if (lane == 0) {
    any_bits = 0;
    all_bits = kFull;
  }
  barrier();
  for (int half_index = 0; half_index < 2 && around == kEdge; ++half_index) {
    const ivec2 pixel = corner + ivec2(lane % 4 * 4 + 2 * half_index, lane / 4);
    const uvec2 pair = uvec2(alpha_of(pixel), alpha_of(pixel + ivec2(1, 0)));
    results[alpha_word(to_base, size.x, pixel.x, pixel.y)] = pair.x | pair.y << 16;
    atomicOr(any_bits, pair.x | pair.y);
    atomicAnd(all_bits, pair.x & pair.y);
  }
  barrier();
  if (lane != 0) return;
  const uint made = any_bits == 0 ? kBackground : all_bits == kFull ? kPerson : kEdge;
  result_tiles[tile] = around == kEdge ? made : around;
}
