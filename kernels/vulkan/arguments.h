// The parts of push constants that several shaders have. Each mirrors a type in shaders/.
#pragma once

#include "kernels/core/commands/bounds.h"
#include "kernels/vulkan/bands.h"

namespace cameo::vulkan {

struct ShaderAxis {
  explicit ShaderAxis(const Axis& axis)
      : step(static_cast<int>(axis.step)),
        start(static_cast<int>(axis.start)),
        unit(static_cast<int>(axis.unit)),
        count(axis.count) {}

  int step, start, unit, count;
};

// The `Source` of shaders/source.glsl, for one component.
struct Source {
  Source(const Frame& frame, int index, const Band& band) : base(band.base), stride(band.stride) {
    const Component& component = frame.format->components[index];
    shape = component.step | component.shift_x << 4 | component.shift_y << 8 |
            frame.site_x(index) << 12 | frame.site_y(index) << 16 | component.offset << 20 |
            static_cast<int>(frame.format->packing) << 24;
  }

  uint32_t base;
  uint32_t stride;
  int shape;
};

inline std::array<Source, 3> sources_of(const Frame& frame, const Bands& bands) {
  return {Source(frame, 0, bands[0]), Source(frame, 1, bands[1]), Source(frame, 2, bands[2])};
}

// As three vec2: per x, per y, and the origin.
inline std::array<float, 6> columns_of(const Affine& m) {
  const auto single = [](double value) { return static_cast<float>(value); };
  return {single(m.xx), single(m.yx), single(m.xy), single(m.yy), single(m.x0), single(m.y0)};
}

inline Range mask_range(const Grid& mask) { return {mask.buffer, 0, mask_bytes(mask.size)}; }
inline Range cell_range(const Grid& cells) { return {cells.buffer, 0, cell_bytes(cells.size)}; }

}  // namespace cameo::vulkan
