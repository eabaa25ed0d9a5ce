// The parts of push constants that several shaders have. Each mirrors a type in the GLSL beside it.
#pragma once

#include "kernels/core/matte.h"
#include "kernels/ops/common/vulkan/bands.h"

namespace cameo::vulkan {

struct ShaderAxis {
  explicit ShaderAxis(const Axis& axis)
      : step(static_cast<int>(axis.step)),
        start(static_cast<int>(axis.start)),
        unit(static_cast<int>(axis.unit)),
        count(axis.count) {}

  int step, start, unit, count;
};

// The `Source` of source.glsl, for one component.
struct Source {
  Source(const Frame& frame, int index, const Band& band) : base(band.base), stride(band.stride) {
    const Component& component = frame.format->components[index];
    shape = component.step | component.shift_x << 4 | component.shift_y << 8 |
            (frame.site_x(index) - 1) << 12 | (frame.site_y(index) - 1) << 16 |
            component.offset << 20 | static_cast<int>(frame.format->packing) << 24;
  }

  uint32_t base;
  uint32_t stride;
  int shape;
};

inline std::array<Source, 3> sources_of(const Frame& frame, const Bands& bands) {
  return {Source(frame, 0, bands[0]), Source(frame, 1, bands[1]), Source(frame, 2, bands[2])};
}

// An Affine as the three vec2 that shaders take.
struct ShaderAffine {
  using Vec2 = std::array<float, 2>;

  explicit ShaderAffine(const Affine& m)
      : per_x(vec2(m.xx, m.yx)), per_y(vec2(m.xy, m.yy)), origin(vec2(m.x0, m.y0)) {}
  static Vec2 vec2(double x, double y) { return {static_cast<float>(x), static_cast<float>(y)}; }

  Vec2 per_x, per_y, origin;
};

// Two numbers in one push constant, where there is no room for an ivec2.
inline uint32_t halves(uint32_t low, uint32_t high) { return low | high << 16U; }
inline uint32_t halves(Size size) { return halves(size.width, size.height); }

inline Range tile_range(const Matte& matte) { return {matte.tiles, 0, matte.tile_bytes()}; }
inline Range mask_range(const Grid& mask) { return {mask.buffer, 0, mask_bytes(mask.size)}; }
inline Range cell_range(const Grid& cells) { return {cells.buffer, 0, cell_bytes(cells.size)}; }

}  // namespace cameo::vulkan
