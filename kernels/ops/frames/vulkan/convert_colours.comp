#version 450
// cameo::ConvertColours. An invocation converts one pixel. Light is a fraction of the transfer
// function's peak, and the constants are those of kernels/core/colour_space.h.
#include "common.glsl"

const int kSdr = 0, kPq = 1, kHlg = 2;
layout(constant_id = 0) const int kFrom = kSdr;
layout(constant_id = 1) const int kTo = kSdr;
layout(constant_id = 2) const bool kFloats = true;

layout(binding = 0) restrict buffer Pixels { uvec2 pairs[]; };

layout(push_constant) uniform ConvertColours {
  vec4 matrix[3];
  int pixels, lead;  // The lead counts pairs of words.
  float low;
};

const float kSdrGamma = 2.4;
const float kM1 = 2610.0 / 16384.0, kM2 = 2523.0 / 32.0;
const float kC1 = 107.0 / 128.0, kC2 = 2413.0 / 128.0, kC3 = 2392.0 / 128.0;
const float kHlgGamma = 1.2, kA = 0.17883277, kB = 0.28466892, kC = 0.55991073;

vec3 power(vec3 x, float exponent) { return pow(max(x, 1e-30), vec3(exponent)); }

vec3 with_hlg_gamma(vec3 rgb, float gamma) {
  return rgb * pow(max(dot(rgb, vec3(0.2627, 0.6780, 0.0593)), 1e-30), gamma - 1.0);
}

vec3 light_of(vec3 e) {
  if (kFrom == kSdr) return power(e, kSdrGamma);
  if (kFrom == kPq) {
    // The formula's differences cancel in floats, so it is written in 1 - e^(1/m2), as a series.
    const vec3 u = log(max(e, 1e-7)) / kM2;
    const vec3 rest = -u * (1.0 + u * (0.5 + u * (1.0 / 6.0 + u * (1.0 / 24.0 + u / 120.0))));
    return power(((1.0 - kC1) - rest) / ((kC2 - kC3) + kC3 * rest), 1.0 / kM1);
  }
  const vec3 upper = (exp((e - kC) / kA) + kB) / 12.0;
  return with_hlg_gamma(mix(upper, e * e / 3.0, lessThanEqual(e, vec3(0.5))), kHlgGamma);
}

vec3 signal_of(vec3 light) {
  if (kTo == kSdr) return power(light, 1.0 / kSdrGamma);
  if (kTo == kPq) {
    const vec3 y = power(light, kM1);
    return power((kC1 + kC2 * y) / (1.0 + kC3 * y), kM2);
  }
  const vec3 scene = with_hlg_gamma(light, 1.0 / kHlgGamma);
  const vec3 upper = kA * log(max(12.0 * scene - kB, 1e-30)) + kC;
  return mix(upper, sqrt(3.0 * scene), lessThanEqual(scene, vec3(1.0 / 12.0)));
}

vec3 converted(vec3 signal) {
  const vec3 given = light_of(clamp(signal, 0.0, 1.0));
  const vec3 light = max(given * mat3(matrix[0].xyz, matrix[1].xyz, matrix[2].xyz), 0.0);
  return clamp(signal_of(light / max(max(light.r, light.g), max(light.b, 1.0))), 0.0, 1.0);
}

void main() {
  if (item_index() >= pixels) return;

  if (kFloats) {
    const int at = lead + 2 * item_index();
    const vec3 given = uintBitsToFloat(uvec3(pairs[at], pairs[at + 1].x));
    const uvec3 result = floatBitsToUint(low + (1.0 - low) * converted((given - low) / (1.0 - low)));
    pairs[at] = result.rg;
    pairs[at + 1].x = result.b;
  } else {
    const uvec2 given = pairs[lead + item_index()];
    const vec3 signal = vec3(given.x & 0xffffu, given.x >> 16, given.y & 0xffffu) / 1023.0;
    const uvec3 codes = uvec3(converted(signal) * 1023.0 + 0.5);
    pairs[lead + item_index()] = uvec2(codes.r | codes.g << 16, codes.b | (given.y & 0xffff0000u));
  }
}
