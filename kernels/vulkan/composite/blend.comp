#version 450
// cameo::Blend, for one plane. An invocation makes one word, so no byte needs an atomic.
#include "picture.glsl"

const uint kAlpha = 3;
const float kContrast = 1.0 + 1.0 / 128.0;

layout(constant_id = 0) const int kGroupBytes = 1;
layout(constant_id = 1) const bool kPicture = false;
layout(constant_id = 2) const bool kCells = false;
layout(constant_id = 3) const bool kTint = false;

layout(binding = 0) restrict writeonly buffer Output { uint outputs[]; };
layout(binding = 1) readonly buffer Mask { uint mask[]; };
layout(binding = 2) readonly buffer Picture { uint picture[]; };
layout(binding = 3) readonly buffer Cells { uint cells[]; };

layout(push_constant) uniform Blend {
  ivec4 mask_starts, cell_starts;  // For each byte of a group.
  ivec4 mask_y, cells_y;
  int mask_step, mask_unit, mask_width, cell_step, cell_unit, cell_width;
  // A byte for each byte of a group. A picture needs no colour, and has the tint's bits there.
  uint components, foreground_or_tint, background;
  int row_bytes, first_row, end_row;
  uint from_base, from_stride, to_base, to_stride;
};

uint byte_of(uint word, int byte) { return (word >> (8 * byte)) & 0xffu; }

uint blend_byte(int column, int row, Tap mask_down, Tap cells_down) {
  column = min(column, row_bytes - 1);
  const int group = column / kGroupBytes;
  const int byte = column % kGroupBytes;
  const uint component = byte_of(components, byte);

  const Tap across = tap_of(ivec4(mask_step, mask_starts[byte], mask_unit, mask_width), group);
  const ivec4 corners = corners_of(across, mask_down, mask_width);
  float share = bilinear(clamp_shares(GATHER(mask, corners)), across, mask_down);

  float front = float(byte_of(foreground_or_tint, byte));
  if (kPicture) {
    const uint address = from_base + uint(row) * from_stride + uint(column);
    front = float(LOAD_BYTE(picture, address));
    share = clamp((share - 0.5) * kContrast + 0.5, 0.0, 1.0);
    if (kTint && component == kAlpha) return uint(front);
    if (kTint) share = 1.0 - share * uintBitsToFloat(foreground_or_tint);
  }
  float back = float(byte_of(background, byte));
  if (kCells) {
    const Tap x = tap_of(ivec4(cell_step, cell_starts[byte], cell_unit, cell_width), group);
    const ivec4 indices = 4 * corners_of(x, cells_down, cell_width) + int(component);
    back = bilinear(uintBitsToFloat(GATHER(cells, indices)), x, cells_down);
    if (component == kAlpha) back = front;
  }
  return uint(clamp(LERP(back, front, share) + 0.5, 0.0, 255.0));
}

void main() {
  const int words = (row_bytes + 3) / 4;
  const int column = item_index() % words * 4;
  const int row = first_row + item_index() / words;
  if (row >= end_row) return;

  const Tap mask_down = tap_of(mask_y, row);
  const Tap cells_down = tap_of(cells_y, row);
  outputs[(to_base + uint(row) * to_stride + uint(column)) / 4] =
      blend_byte(column, row, mask_down, cells_down) |
      blend_byte(column + 1, row, mask_down, cells_down) << 8 |
      blend_byte(column + 2, row, mask_down, cells_down) << 16 |
      blend_byte(column + 3, row, mask_down, cells_down) << 24;
}
