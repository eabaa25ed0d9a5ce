#version 450
// cameo::Blend, for one plane.
#include "picture.glsl"
#include "alphas.glsl"
#include "target.glsl"

const int kAlpha = 3;

layout(constant_id = 0) const int kPacking = 0;
layout(constant_id = 1) const int kGroupSamples = 1;
layout(constant_id = 2) const bool kCells = false;

// The foreground may be the output, of which an invocation reads only its own word.
layout(binding = 0) writeonly buffer Output { uint outputs[]; };
layout(binding = 2) readonly buffer Foreground { uint foreground[]; };
layout(binding = 3) readonly buffer Background { uint background[]; };

// A picture's base and stride, or a colour's codes.
layout(push_constant) uniform Blend {
  uvec2 front, back;
  ivec2 size, cell_count, cell_bits;
  Target target;
  int first_alpha_row, alpha_row_step;
  uint alphas_base;
  int boost, strength;
  bool front_is_picture, back_is_picture, smooth_cells;
  bool invert, keep_alpha, straight, averages_x, averages_y;
};

int fraction_bits() { return kPacking == kPackedBytes ? 7 : 5; }

// Blend::kept().
int kept_at(int x, int y) {
  const int row = first_alpha_row + min(y, size.y - 1) * alpha_row_step;
  int alpha = int(alpha_at(alphas_base, size.x, min(x, size.x - 1), row) >> 1);
  alpha = alpha <= kSure ? 0 : (alpha >= kWhole - kSure ? kWhole : alpha);
  alpha = min(alpha << boost, kWhole);
  if (strength != kWhole) alpha = scale(alpha, strength);
  return invert ? kWhole - alpha : alpha;
}

int kept_in_column(int x, int top) {
  const int alpha = kept_at(x, top);
  return shift_y_of(target) != 0 && averages_y ? (alpha + kept_at(x, top + 1) + 1) / 2 : alpha;
}

int kept_in_sample(Sample site, int top) {
  if (site.component == kAlpha && keep_alpha) return kWhole;
  int alpha = kept_in_column(site.x, top);
  if (site.shift_x != 0 && averages_x) alpha = (alpha + kept_in_column(site.x + 1, top) + 1) / 2;
  return straight && site.component != kAlpha && alpha > 0 ? kWhole : alpha;
}

// LowResPlane::tap(), where a cell's side is 1 << bits.
ivec3 cell_tap(int pixel, int shift, int bits, int count) {
  const int wanted = smooth_cells ? 2 * pixel + (1 << shift) - (1 << bits) : 2 * (pixel & (-1 << bits));
  const int position = clamp(wanted, 0, (count - 1) << (bits + 1));
  const int first = position >> (bits + 1);
  const int rest = position - (first << (bits + 1));
  return ivec3(first, first + min(rest, 1), rest << (kBits - bits - 1));
}

int upsampled_cells(Sample site, int top) {
  const ivec3 x = cell_tap(site.x, site.shift_x, cell_bits.x, cell_count.x);
  const ivec3 y = cell_tap(top, shift_y_of(target), cell_bits.y, cell_count.y);
  const ivec4 indices = 4 * corners_of(x, y, cell_count.x) + site.component;
  const vec4 codes =
      clamp(uintBitsToFloat(GATHER(background, indices)), 0.0, float(max_code(kPacking)));
  return interpolate(ivec4(codes * float(1 << fraction_bits()) + 0.5), x.z, y.z);
}

#define SIDE(words, side, is_picture)                                                 \
  ((is_picture ? int(LOAD_SAMPLE(words, kPacking, side.x + uint(row) * side.y, index)) \
               : code_in(side, site.component))                                       \
   << fraction_bits())

// A side that has no alpha is not read.
uint blend_sample(int index, int row) {
  const Sample site = sample_of(target, kGroupSamples, index);
  const int top = row << shift_y_of(target);
  const int alpha = kept_in_sample(site, top);
  int mixed = 0;
  if (alpha != kWhole) {
    mixed = kCells ? upsampled_cells(site, top) : SIDE(background, back, back_is_picture);
  }
  if (alpha != 0) mixed = lerp(mixed, SIDE(foreground, front, front_is_picture), alpha);
  return uint(mixed + (1 << (fraction_bits() - 1))) >> fraction_bits();
}

void main() {
  const ivec2 word = word_of(target, kPacking);
  if (word.y >= target.end_row) return;

  const int first = word.x * samples_per_word(kPacking);
  const int count = min(samples_per_word(kPacking), target.row_samples - first);
  uvec4 codes = uvec4(0);
  for (int i = 0; i < count; ++i) codes[i] = blend_sample(first + i, word.y);
  outputs[address_of(target, word)] = pack_word(kPacking, codes);
}
