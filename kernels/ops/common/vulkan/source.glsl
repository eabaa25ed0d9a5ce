// Reads the three colour components of a frame, each through a binding of its own.
#include "picture.glsl"

layout(binding = 1) readonly buffer Component0 { uint words0[]; };
layout(binding = 2) readonly buffer Component1 { uint words1[]; };
layout(binding = 3) readonly buffer Component2 { uint words2[]; };

struct Source {
  uint base;
  uint stride;
  int shape;  // Four bits each: step, shift x, shift y, site x - 1, site y - 1, offset, packing.
};

ivec2 shift_of(Source source) { return (ivec2(source.shape) >> ivec2(4, 8)) & 15; }
ivec2 site_of(Source source) { return ((ivec2(source.shape) >> ivec2(12, 16)) & 15) + 1; }

int packing_of(Source source) { return source.shape >> 24; }

// The place_of() sample (x, y).
uvec2 place_of(Source source, int x, int y) {
  return place_of(packing_of(source), source.base + uint(y) * source.stride,
                  ((source.shape >> 20) & 15) + x * (source.shape & 15));
}

// At the format's depth. `component` is a literal at every call, so the choice costs nothing.
uint load_code(int component, Source source, int x, int y) {
  const uvec2 place = place_of(source, x, y);
  const uint word =
      component == 0 ? words0[place.x] : (component == 1 ? words1[place.x] : words2[place.x]);
  return (word >> place.y) & max_code(packing_of(source));
}

float load_between(int component, Source source, Tap x, Tap y) {
  return bilinear(vec4(load_code(component, source, x.first, y.first),
                       load_code(component, source, x.second, y.first),
                       load_code(component, source, x.first, y.second),
                       load_code(component, source, x.second, y.second)),
                  x, y);
}
