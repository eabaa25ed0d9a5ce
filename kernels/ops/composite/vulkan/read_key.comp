#version 450
// The alphas of cameo::ReadKey. An invocation makes two.
#include "source.glsl"
#include "fixed.glsl"

const int kGainBits = 12;

layout(binding = 0) restrict writeonly buffer Output { uint alphas[]; };

layout(push_constant) uniform ReadKey {
  Source key;
  int black, span, gain;
  int width, first_row, end_row;
  uint base;
};

uint alpha_of(int x, int y) {
  const int code = int(load_code(0, key, min(x, width - 1), y));
  return uint(clamp(code - black, 0, span) * gain + (1 << (kGainBits - 1))) >> kGainBits;
}

void main() {
  const int words = tiles_in(width) * kTile / 2;
  const int x = item_index() % words * 2;
  const int y = first_row + item_index() / words;
  if (y >= end_row) return;
  alphas[alpha_word(base, width, x, y)] = alpha_of(x, y) | alpha_of(x + 1, y) << 16;
}
