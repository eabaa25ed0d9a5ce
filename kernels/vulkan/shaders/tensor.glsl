// The bindings and the epilogue of the arithmetic layers. Tensors are arrays of channel quads.
#include "common.glsl"

// cameo::Activation.
const int kRelu = 1, kRelu6 = 2, kClip = 3, kHardSwish = 4, kLogistic = 5;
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

layout(binding = 0) restrict writeonly buffer Output { vec4 outputs[]; };
layout(binding = 1) readonly buffer Input { vec4 inputs[]; };
layout(binding = 2) readonly buffer Operand { vec4 operands[]; };
layout(binding = 3) readonly buffer Residual { vec4 residuals[]; };

layout(push_constant) uniform Geometry {
  int input_width, input_height, input_quads;
  int output_width, output_height, output_quads;
  int window_height, window_width, stride_y, stride_x, top, left, dilation_y, dilation_x;
  vec2 before_bounds, after_bounds;
  int input_channels, operand_pixels;
};

vec4 activate(int activation, vec2 bounds, vec4 x) {
  if (activation == kRelu) return max(x, 0.0);
  if (activation == kRelu6) return clamp(x, 0.0, 6.0);
  if (activation == kClip) return clamp(x, bounds.x, bounds.y);
  if (activation == kHardSwish) return x * clamp(x * (1.0 / 6.0) + 0.5, 0.0, 1.0);
  if (activation == kLogistic) return 1.0 / (1.0 + exp(clamp(-x, -30.0, 30.0)));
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

void store(int pixel, int quad, vec4 value) {
  const int index = pixel * output_quads + quad;
  value = activate(kBefore, before_bounds, value);
  if (kResidual != kAbsent) value += residuals[kResidual == kFull ? index : quad];
  outputs[index] = activate(kAfter, after_bounds, value);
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
  const vec4 value = inputs[inside ? index : 0];
  return inside ? value : vec4(0.0);
}

vec4 load_at(ivec2 at, int quad) { return load_or_zero(is_inside(at), input_index(at) + quad); }
