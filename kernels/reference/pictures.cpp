#include <algorithm>
#include <cmath>

#include "kernels/reference/reference.h"
#include "kernels/reference/sampling.h"

namespace cameo::reference {

void run(const Sample& sample) {
  const Frame& frame = sample.frame;
  const ColourMatrix matrix = rgb_from_codes(frame.format->family, frame.colorimetry);
  const std::array components{codes_of(frame, 0), codes_of(frame, 1), codes_of(frame, 2)};
  float* out = sample.to->write_floats() + sample.to_offset / sizeof(float);
  for (int y = 0; y < sample.size.height; ++y) {
    for (int x = 0; x < sample.size.width; ++x) {
      std::array<float, 3> code{};
      for (int c = 0; c < 3; ++c) {
        code[c] = bilinear(sample.axis_x(c).tap(x), sample.axis_y(c).tap(y), components[c]);
      }
      for (const auto& row : matrix) {
        *out++ = clamp_share(row[0] * code[0] + row[1] * code[1] + row[2] * code[2] + row[3]);
      }
      *out++ = 0;
    }
  }
}

void run(const SampleRegion& sample) {
  const Frame& frame = sample.frame;
  const ColourMatrix matrix = rgb_from_codes(frame.format->family, frame.colorimetry);
  const std::array components{codes_of(frame, 0), codes_of(frame, 1), codes_of(frame, 2)};
  float* out = sample.to->write_floats() + sample.to_offset / sizeof(float);
  for (int y = 0; y < sample.size.height; ++y) {
    for (int x = 0; x < sample.size.width; ++x) {
      std::array<float, 3> code{};
      float inside = 1;
      for (int c = 0; c < 3; ++c) {
        const Point at = sample.to_samples(c)({1.0 * x, 1.0 * y});
        const Size size = frame.format->components[c].samples(frame.size);
        code[c] = bilinear(tap_at(at.x, size.width), tap_at(at.y, size.height), components[c]);
        if (c == 0 && sample.black_border) {
          inside = clamp_share(std::min(at.x + 1, size.width - at.x)) *
                   clamp_share(std::min(at.y + 1, size.height - at.y));
        }
      }
      for (const auto& row : matrix) {
        const float value =
            clamp_share(row[0] * code[0] + row[1] * code[1] + row[2] * code[2] + row[3]);
        *out++ = std::lerp(sample.low, 1.0F, inside * value);
      }
      *out++ = 0;
    }
  }
}

void run(const Draw& draw) {
  const Frame& frame = draw.to;
  const auto planes = map_planes(frame, Access::write);
  for (int plane = 0; plane < frame.format->plane_count(); ++plane) {
    const PlaneLayout layout = frame.format->layout(plane);
    for (int y = 0; y < layout.rows(frame.size); ++y) {
      for (int i = 0; i < layout.row_bytes(frame.size); ++i) {
        const PlaneLayout::Byte what = layout.bytes[i % layout.group_bytes];
        const int left = i / layout.group_bytes * layout.group_pixels + what.pixel;
        const float centre_x = left + 0.5F * frame.site_x(what.component);
        const float centre_y = (y << layout.shift_y) + 0.5F * frame.site_y(what.component);
        const float width = 1 << frame.format->components[what.component].shift_x;
        uint8_t& code = planes[plane][y][i];
        for (const Stroke& stroke : draw.strokes) {
          code =
              static_cast<uint8_t>(std::lround(code + (stroke.colour[what.component] - code) *
                                                          stroke.cover(centre_x, centre_y, width)));
        }
      }
    }
  }
}

}  // namespace cameo::reference
