#include <algorithm>
#include <cmath>

#include "kernels/reference/reference.h"
#include "kernels/reference/sampling.h"

namespace cameo::reference {

void run(const SampleRegion& sample) {
  const Frame& frame = sample.frame;
  const ColourMatrix matrix = rgb_from_codes(*frame.format, frame.colorimetry);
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
    for (int y = 0; y < frame.rows(plane); ++y) {
      for (int i = 0; i < layout.row_slots(frame.size); ++i) {
        const int component = layout.slots[i % layout.group_slots].component;
        const Draw::Lattice lattice = draw.lattice(component);
        const int x = i / frame.format->components[component].step;
        const int before = load_slot(layout.packing, planes[plane][y], i);
        int code = before;
        for (const Stroke& stroke : draw.strokes) {
          const float cover = stroke.cover(lattice.first_x + x * lattice.across,
                                           lattice.first_y + y * lattice.down, lattice.edge);
          code = static_cast<int>(std::lround(code + (stroke.colour[component] - code) * cover));
        }
        if (code != before) store_slot(layout.packing, planes[plane][y], i, code);
      }
    }
  }
}

void run(const ConvertColours& convert) {
  const auto convert_all = [&](auto* pixel, double low, double high, double rounding) {
    for (int64_t left = convert.size.area(); left > 0; --left, pixel += 4) {
      Rgb signal{};
      for (int c = 0; c < 3; ++c) signal[c] = (pixel[c] - low) / (high - low);
      signal = convert_colour(signal, convert.from, convert.to);
      for (int c = 0; c < 3; ++c) pixel[c] = std::lerp(low, high, signal[c]) + rounding;
    }
  };
  uint8_t* bytes = convert.pixels->map(Access::write) + convert.offset;
  if (convert.samples == ConvertColours::Samples::floats) {
    convert_all(reinterpret_cast<float*>(bytes), convert.low, 1, 0);
  } else {
    convert_all(reinterpret_cast<uint16_t*>(bytes), 0, 1023, 0.5);
  }
}

}  // namespace cameo::reference
