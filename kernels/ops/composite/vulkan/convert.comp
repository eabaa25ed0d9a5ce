#version 450
// cameo::Convert, for one plane.
#include "source.glsl"
#include "target.glsl"

const int kAlpha = 3;
const int kWeightBits = 9;

layout(constant_id = 0) const int kPacking = 0;

layout(binding = 0) restrict writeonly buffer Output { uint outputs[]; };
layout(binding = 4) readonly buffer Alpha { uint alphas[]; };
layout(binding = 5) readonly buffer Entries { uint entries[]; };

layout(push_constant) uniform Convert {
  vec4 matrix[3];
  Target target;
  Source sources[4];
  uint black;  // Luma's and chroma's, as code_in() takes them.
  // A byte each: samples in a group, the margin, whether alpha multiplies, whether it is copied.
  uint options;
};

// Resampling::Filter, as (offset, taps, pitch), from the start of the entries.
ivec3 filter_of(int axis, int kind, int source_kind) {
  const int at = 3 * (4 * axis + 2 * kind + source_kind);
  return ivec3(entries[at], entries[at + 1], entries[at + 2]);
}

int code_of(int component, Source source, int x, int y) {
  const uvec2 place = place_of(source, x, y);
  const uint word = component == 0   ? words0[place.x]
                    : component == 1 ? words1[place.x]
                    : component == 2 ? words2[place.x]
                                     : alphas[place.x];
  return int((word >> place.y) & max_code(packing_of(source)));
}

// `component` is a literal at every call.
float resampled(int component, Source source, int kind, ivec2 at) {
  const ivec3 across = filter_of(0, kind, shift_of(source).x);
  const ivec3 down = filter_of(1, kind, shift_of(source).x);
  const int bits = packing_of(source) == kPackedBytes ? 7 : 5;
  const int dropped = kWeightBits - bits;
  int sum = 0;
  for (int i = 0; i < across.y; ++i) {
    const int u = int(entries[across.x + i * across.z + at.x]);
    int column = 1 << (dropped - 1);
    for (int j = 0; j < down.y; ++j) {
      const int v = int(entries[down.x + j * down.z + at.y]);
      column += (v & 0xffff) * code_of(component, source, u >> 16, v >> 16);
    }
    sum += (u & 0xffff) * (column >> dropped);
  }
  return ldexp(float(sum), -(kWeightBits + bits));
}

void main() {
  const ivec2 word = word_of(target, kPacking);
  if (word.y >= target.end_row) return;

  const uvec4 option = (uvec4(options) >> uvec4(0, 8, 16, 24)) & 0xffu;
  const float most = float(max_code(kPacking));
  const float margin = float(option.y);
  const int first = word.x * samples_per_word(kPacking);
  const int count = min(samples_per_word(kPacking), target.row_samples - first);
  uvec4 codes = uvec4(0);
  // The samples of one pixel share what they have read.
  vec4 values = vec4(0.0);
  bvec4 known = bvec4(false);
  ivec2 known_at = ivec2(-1);
  for (int i = 0; i < count; ++i) {
    const Sample site = sample_of(target, int(option.x), first + i);
    const int kind = site.shift_x;
    const ivec2 at = ivec2(site.x >> kind, word.y);
    if (known_at != ivec2(at.x, kind)) known = bvec4(false);
    known_at = ivec2(at.x, kind);

    const bool is_alpha = site.component == kAlpha;
    const vec4 row = is_alpha ? vec4(0.0) : matrix[min(site.component, 2)];
    const bvec4 needed = bvec4(notEqual(row.xyz, vec3(0.0)), (is_alpha ? option.w : option.z) != 0);
    if (needed.x && !known.x) values.x = resampled(0, sources[0], kind, at);
    if (needed.y && !known.y) values.y = resampled(1, sources[1], kind, at);
    if (needed.z && !known.z) values.z = resampled(2, sources[2], kind, at);
    if (needed.w && !known.w) values.w = resampled(3, sources[3], kind, at);
    known = bvec4(uvec4(known) | uvec4(needed));

    const float source_most = float(max_code(packing_of(sources[0])));
    float value = dot(row.xyz, values.xyz) + row.w;
    if (is_alpha) {
      value = needed.w ? values.w * (most == source_most ? 1.0 : most / source_most) : most;
    } else {
      const float dark = float(code_in(uvec2(black), min(site.component, 1)));
      if (needed.w) value = LERP(dark, value, values.w / source_most);
      value = clamp(value, margin, most - margin);
    }
    codes[i] = uint(value + 0.5);
  }
  outputs[address_of(target, word)] = pack_word(kPacking, codes);
}
