#include <algorithm>
#include <cmath>

#include "kernels/reference/reference.h"

namespace cameo::reference {
namespace {

template <class Value>
float bilinear(const Tap& x, const Tap& y, const Value& value) {
  const auto row = [&](int index) {
    return std::lerp(value(x.first, index), value(x.second, index), x.weight);
  };
  return std::lerp(row(y.first), row(y.second), y.weight);
}

// Around a position that counts from the centre of the first of `count` samples.
Tap tap_at(double position, int count) {
  const double index = std::clamp(position, 0.0, count - 1.0);
  const int first = static_cast<int>(index);
  return {first, std::min(first + 1, count - 1), static_cast<float>(index - first)};
}

// Returns share(x, y).
auto shares_of(const Grid& mask) {
  return [data = mask.buffer->read_floats(), width = mask.size.width](int x, int y) {
    return clamp_share(data[y * width + x]);
  };
}

// Returns code(x, y), in the component's own samples.
auto codes_of(const Frame& frame, int index) {
  const Component component = frame.format->components[index];
  return [component, rows = map_planes(frame, Access::read)[component.plane]](int x, int y) {
    return static_cast<float>(rows[y][component.offset + x * component.step]);
  };
}

// The mean of value(x, y) and its largest, over a rectangle with both corners included.
struct Summary {
  float mean;
  float largest;
};

template <class Value>
Summary summarise(int left, int top, int right, int bottom, const Value& value) {
  float sum = 0;
  float largest = 0;
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) {
      sum += value(x, y);
      largest = std::max(largest, value(x, y));
    }
  }
  return {sum / static_cast<float>((right - left + 1) * (bottom - top + 1)), largest};
}

// One direction of the blur: `step` is (1, 0) or (0, 1).
void blur_along(const Blur& blur, int step_x, int step_y, const float* from, float* to) {
  const Size size = blur.cells.size;
  for (int i = 0; i < size.area() * 4; ++i) {
    double sum = 0;
    for (int t = -blur.radius(); t <= blur.radius(); ++t) {
      const int x = i / 4 % size.width + t * step_x;
      const int y = i / 4 / size.width + t * step_y;
      if (x < 0 || x >= size.width || y < 0 || y >= size.height) continue;
      sum += std::exp(double{blur.falloff()} * t * t) * from[(y * size.width + x) * 4 + i % 4];
    }
    to[i] = static_cast<float>(sum);
  }
}

void blend_plane(const Blend& blend, int plane) {
  const PlaneLayout layout = blend.to.format->layout(plane);
  const auto* picture = std::get_if<Frame>(&blend.foreground);
  const auto* grid = std::get_if<Grid>(&blend.background);
  const Rows from = picture != nullptr ? map_planes(*picture, Access::read)[plane] : Rows{};
  const Rows to = map_planes(blend.to, Access::write)[plane];
  const float* cells = grid != nullptr ? grid->buffer->read_floats() : nullptr;
  const auto shares = shares_of(blend.mask);

  for (int y = 0; y < layout.rows(blend.to.size); ++y) {
    for (int i = 0; i < layout.row_bytes(blend.to.size); ++i) {
      const int group = i / layout.group_bytes;
      const int byte = i % layout.group_bytes;
      const int component = layout.bytes[byte].component;

      float share =
          bilinear(blend.mask_x(layout, byte).tap(group), blend.mask_y(layout).tap(y), shares);
      if (picture != nullptr) share = clamp_share((share - 0.5F) * Blend::kContrast + 0.5F);
      if (blend.tint > 0) share = component == kAlpha ? 1 : 1 - share * blend.tint;

      const float front =
          picture != nullptr ? from[y][i] : std::get<Codes>(blend.foreground)[component];
      float back = front;
      if (grid == nullptr) {
        back = std::get<Codes>(blend.background)[component];
      } else if (component != kAlpha) {
        back = bilinear(blend.cells_x(layout, byte).tap(group), blend.cells_y(layout).tap(y),
                        [&](int column, int row) {
                          return cells[(row * grid->size.width + column) * 4 + component];
                        });
      }
      to[y][i] = static_cast<uint8_t>(std::lround(std::lerp(back, front, share)));
    }
  }
}

}  // namespace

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

void run(const JoinMask& join) {
  const Affine& m = join.to_source;
  const auto slopes = join.edge_slopes();
  const auto shares = shares_of(join.from);
  const auto inside = [](double position, int count, float slope) {
    return clamp_share(static_cast<float>(std::min(position, count - position) * slope + 0.5));
  };
  const Size source = join.from.size;
  float* out = join.to.buffer->write_floats();
  for (int y = 0; y < join.to.size.height; ++y) {
    for (int x = 0; x < join.to.size.width; ++x, ++out) {
      const double u = m.xx * (x + 0.5) + m.xy * (y + 0.5) + m.x0;
      const double v = m.yx * (x + 0.5) + m.yy * (y + 0.5) + m.y0;
      const float share =
          bilinear(tap_at(u - 0.5, source.width), tap_at(v - 0.5, source.height), shares) *
          inside(u, source.width, slopes[0]) * inside(v, source.height, slopes[1]);
      *out = join.combine(*out, share);
    }
  }
}

void run(const Shrink& shrink) {
  const Frame& frame = shrink.frame;
  const Axis mask_x = Axis::stretch(shrink.mask.size.width, frame.size.width);
  const Axis mask_y = Axis::stretch(shrink.mask.size.height, frame.size.height);
  const auto shares = shares_of(shrink.mask);
  const std::array components{codes_of(frame, 0), codes_of(frame, 1), codes_of(frame, 2)};
  float* out = shrink.to.buffer->write_floats();
  for (int top = 0; top < frame.size.height; top += shrink.cell) {
    for (int left = 0; left < frame.size.width; left += shrink.cell) {
      const int right = std::min(left + shrink.cell, frame.size.width) - 1;
      const int bottom = std::min(top + shrink.cell, frame.size.height) - 1;
      // Every mask value that a pixel of the cell is interpolated from.
      const float share = summarise(mask_x.tap(left).first, mask_y.tap(top).first,
                                    mask_x.tap(right).second, mask_y.tap(bottom).second, shares)
                              .largest;
      const float weight =
          Shrink::weight(share) * static_cast<float>((right - left + 1) * (bottom - top + 1));
      for (int c = 0; c < 3; ++c) {
        const int sx = frame.format->components[c].shift_x;
        const int sy = frame.format->components[c].shift_y;
        *out++ = weight *
                 summarise(left >> sx, top >> sy, right >> sx, bottom >> sy, components[c]).mean;
      }
      *out++ = weight;
    }
  }
}

void run(const Blur& blur) {
  float* cells = blur.cells.buffer->write_floats();
  float* scratch = blur.scratch->write_floats();
  blur_along(blur, 1, 0, cells, scratch);
  blur_along(blur, 0, 1, scratch, cells);
  for (int i = 0; i < blur.cells.size.area() * 4; ++i) cells[i] /= cells[i / 4 * 4 + 3];
}

void run(const Blend& blend) {
  for (int plane = 0; plane < blend.to.format->plane_count(); ++plane) blend_plane(blend, plane);
}

}  // namespace cameo::reference
