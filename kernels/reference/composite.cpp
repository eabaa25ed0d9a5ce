#include "kernels/reference/composite.h"

#include "kernels/reference/sampling.h"

namespace cameo::reference {
namespace {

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
