// The bindings and the epilogue of the arithmetic layers. Tensors are arrays of channel quads.
#include "common.glsl"

// cameo::Activation.
const int kRelu = 1, kRelu6 = 2, kClip = 3, kHardSwish = 4, kLeakyRelu = 5, kSwish = 6, kLogistic = 7;
const int kAbsent = 0, kFull = 1, kOnePixel = 2;

layout(constant_id = 0) const int kBefore = 0;
layout(constant_id = 1) const int kAfter = 0;
layout(constant_id = 2) const int kOperand = kAbsent;
layout(constant_id = 3) const int kResidual = kAbsent;
layout(constant_id = 4) const int kVariant = 0;
// The Tiling of tiling.h.
layout(constant_id = 5) const int kTilePixels = 4;  // Or 1.
layout(constant_id = 6) const int kSlices = 1;
layout(constant_id = 7) const int kWindowSide = 0;
layout(constant_id = 8) const int kGroupLanes = kGroupSize;  // Only mean.comp has other sizes.
// A cameo::Fusion, plus 4 if the tensor between the two layers must be stored too.
layout(constant_id = 9) const int kPartner = 0;
layout(constant_id = 10) const int kPartnerBefore = 0;
// A bit for each binding that holds fp16. Bit 8 rounds an output that does not.
layout(constant_id = 11) const int kFormats = 0;

const bool kResizes = (kPartner & 3) == 2, kScatters = (kPartner & 3) == 3;
const bool kKeepsBoth = kPartner >= 4;

vec4 widen(uvec2 halves) { return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y)); }

// A driver may pack by cutting bits off, which would bias every layer. So this rounds first.
uvec2 narrow(vec4 x) {
  x = uintBitsToFloat((floatBitsToUint(clamp(x, -65504.0, 65504.0)) + 0x1000u) & ~0x1fffu);
  return uvec2(packHalf2x16(x.xy), packHalf2x16(x.zw));
}

// Declares a binding, and a function that reads a quad of it in either precision.
#define QUADS(number, Block, name)                                                   \
  layout(binding = number) readonly buffer Block { vec4 name##_singles[]; };         \
  layout(binding = number) readonly buffer Block##Halves { uvec2 name##_halves[]; }; \
  vec4 name(int index) {                                                             \
    if ((kFormats & (1 << number)) != 0) return widen(name##_halves[index]);         \
    return name##_singles[index];                                                    \
  }

// A pipeline writes only one of these two.
layout(binding = 0) restrict writeonly buffer Output { vec4 outputs[]; };
layout(binding = 0) restrict writeonly buffer HalfOutput { uvec2 half_outputs[]; };
QUADS(1, Input, inputs)
QUADS(2, Operand, operands)
QUADS(3, Residual, residuals)
QUADS(4, Constants, weights)
// The partner's constants, if it is a Resize or a Copy, and its output.
layout(binding = 5) readonly buffer PartnerConstants { Tap partner_taps[]; };
layout(binding = 5) readonly buffer Places { ivec4 places[]; };
layout(binding = 7) restrict writeonly buffer PartnerOutput { float partner_outputs[]; };

layout(push_constant) uniform Geometry {
  int input_width, input_height, input_quads;
  int output_width, output_height, output_quads;
  int window_height, window_width, stride_y, stride_x, top, left, dilation_y, dilation_x;
  vec2 before_bounds, after_bounds, partner_bounds;
  int input_channels, operand_pixels;
  int middle_quads;  // Between a pair, whose first layer has the input and the window.
  int source_width;  // Of a residual that is to be resized.
  int row_step, column_step;  // Of a scatter.
};

vec4 activate(int activation, vec2 bounds, vec4 x) {
  if (activation == kRelu) return max(x, 0.0);
  if (activation == kRelu6) return clamp(x, 0.0, 6.0);
  if (activation == kClip) return clamp(x, bounds.x, bounds.y);
  if (activation == kHardSwish) return x * clamp(x * (1.0 / 6.0) + 0.5, 0.0, 1.0);
  if (activation == kLeakyRelu) return max(x, 0.0) + bounds.x * min(x, 0.0);
  if (activation == kSwish || activation == kLogistic)
    return (activation == kSwish ? x : vec4(1.0)) / (1.0 + exp(clamp(-x, -30.0, 30.0)));
  return x;
}

ivec2 window_size() {
  return kWindowSide > 0 ? ivec2(kWindowSide) : ivec2(window_width, window_height);
}

int output_pixels() { return output_width * output_height; }

// The first input pixel in the window of an output pixel.
ivec2 window_origin(int pixel) {
  return ivec2(pixel % output_width * stride_x - left, pixel / output_width * stride_y - top);
}

ivec2 dilated(int x, int y) { return ivec2(x * dilation_x, y * dilation_y); }

// Which floats of a quad are channels of the input, and not spare.
bvec4 is_channel(int quad) { return lessThan(4 * quad + ivec4(0, 1, 2, 3), ivec4(input_channels)); }

bool is_inside(ivec2 at) {
  return all(lessThan(uvec2(at), uvec2(input_width, input_height)));
}

int input_index(ivec2 at) { return (at.y * input_width + at.x) * input_quads; }

// Leaves out a float whose place is negative.
void store_for_partner(int base, ivec4 place, vec4 value) {
  if (place.x >= 0) partner_outputs[base + place.x] = value.x;
  if (place.y >= 0) partner_outputs[base + place.y] = value.y;
  if (place.z >= 0) partner_outputs[base + place.z] = value.z;
  if (place.w >= 0) partner_outputs[base + place.w] = value.w;
}

// The epilogue of a partner that comes first.
vec4 finish_partner(int index, vec4 value, bool keep) {
  value = activate(kPartnerBefore, partner_bounds, value);
  if (kKeepsBoth && keep) store_for_partner(4 * index, ivec4(0, 1, 2, 3), value);
  return value;
}

vec4 residual_across(Tap x, int y, int quad) {
  const vec4 first = residuals((y * source_width + x.first) * output_quads + quad);
  return LERP(first, residuals((y * source_width + x.second) * output_quads + quad), x.weight);
}

vec4 resized_residual(int pixel, int quad) {
  const Tap x = partner_taps[pixel % output_width];
  const Tap y = partner_taps[output_width + pixel / output_width];
  const vec4 upper = residual_across(x, y.first, quad);
  const vec4 value = LERP(upper, residual_across(x, y.second, quad), y.weight);
  return finish_partner(pixel * output_quads + quad, value, true);
}

void store(int pixel, int quad, vec4 value) {
  const int index = pixel * output_quads + quad;
  value = activate(kBefore, before_bounds, value);
  if (kResizes) {
    value += resized_residual(pixel, quad);
  } else if (kResidual != kAbsent) {
    value += residuals(kResidual == kFull ? index : quad);
  }
  value = activate(kAfter, after_bounds, value);
  if (kScatters) {
    const int base = pixel / output_width * row_step + pixel % output_width * column_step;
    store_for_partner(base, places[quad], value);
    if (kKeepsBoth) outputs[index] = value;
  } else if ((kFormats & 1) != 0) {
    half_outputs[index] = narrow(value);
  } else if ((kFormats & 0x100) != 0) {
    outputs[index] = widen(narrow(value));
  } else {
    outputs[index] = value;
  }
}

// Stores the pixels of a tile that exist.
void store_tile(int first, int quad, mat4 tile) {
  store(first, quad, tile[0]);
  if (kTilePixels == 1) return;
  if (first + 1 < output_pixels()) store(first + 1, quad, tile[1]);
  if (first + 2 < output_pixels()) store(first + 2, quad, tile[2]);
  if (first + 3 < output_pixels()) store(first + 3, quad, tile[3]);
}

// Zero beyond the edges. The load is always in bounds, so drivers need no branch for it.
vec4 load_or_zero(bool inside, int index) {
  const vec4 value = inputs(inside ? index : 0);
  return inside ? value : vec4(0.0);
}

vec4 load_at(ivec2 at, int quad) { return load_or_zero(is_inside(at), input_index(at) + quad); }
