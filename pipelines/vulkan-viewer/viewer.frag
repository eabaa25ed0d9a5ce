#version 450
// Shows people as they are, and the rest in dark blue.

layout(binding = 0) readonly buffer Picture { uint picture[]; };  // BGRA bytes.
layout(binding = 1) readonly buffer Mask { float mask[]; };

// The same as Layout in painter.cpp. Offset and strides are in bytes.
layout(push_constant) uniform Layout {
  mat2 mask_to_picture;
  vec2 mask_origin;
  ivec2 picture_size;
  ivec2 mask_size;
  uint picture_offset;
  uint picture_stride;
  uint mask_stride;
};

layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;

// A frame's offset and stride need not be multiples of 4.
float byte_at(uint address) { return unpackUnorm4x8(picture[address / 4])[address % 4]; }

vec3 pixel_at(ivec2 p) {
  p = clamp(p, ivec2(0), picture_size - 1);
  uint address = picture_offset + p.y * picture_stride + p.x * 4;
  return vec3(byte_at(address + 2), byte_at(address + 1), byte_at(address));
}

float share_at(ivec2 p) {
  p = clamp(p, ivec2(0), mask_size - 1);
  return clamp(mask[p.y * mask_stride / 4 + p.x], 0, 1);
}

// Both interpolate bilinearly. The centre of the first pixel is (0.5, 0.5).
vec3 pixel(vec2 point) {
  ivec2 p = ivec2(floor(point - 0.5));
  vec2 t = point - 0.5 - p;
  return mix(mix(pixel_at(p), pixel_at(p + ivec2(1, 0)), t.x),
             mix(pixel_at(p + ivec2(0, 1)), pixel_at(p + 1), t.x), t.y);
}

float share(vec2 point) {
  if (point != clamp(point, vec2(0), vec2(mask_size))) return 0;  // Beyond the mask is background.
  ivec2 p = ivec2(floor(point - 0.5));
  vec2 t = point - 0.5 - p;
  return mix(mix(share_at(p), share_at(p + ivec2(1, 0)), t.x),
             mix(share_at(p + ivec2(0, 1)), share_at(p + 1), t.x), t.y);
}

void main() {
  vec2 point = place * picture_size;
  vec3 rgb = pixel(point);
  float person = share(inverse(mask_to_picture) * (point - mask_origin));
  colour = vec4(mix(0.25 * rgb + vec3(0, 0, 0.4), rgb, person), 1);
}
