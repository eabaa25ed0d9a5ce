// Draws strokes. They touch few pixels, so this visits just those, and needs no vectors.
#include <cmath>

#include "kernels/cpu/kernels.h"

namespace cameo::cpu {
namespace {

// Of the samples whose centres are at first + i * spacing, those from `low` to `high`.
std::pair<int, int> samples_between(float low, float high, float first, int spacing, int begin,
                                    int end) {
  return {std::max(static_cast<int>(std::ceil((low - first) / spacing)), begin),
          std::min(static_cast<int>(std::floor((high - first) / spacing)) + 1, end)};
}

// Where the part of the stroke's axis that is within `reach` of row y begins and ends.
std::pair<float, float> span_near(const Stroke& stroke, float y, float reach) {
  const float dy = stroke.y1 - stroke.y0;
  if (std::abs(dy) < 1) return std::minmax(stroke.x0, stroke.x1);
  const auto x_at = [&](float at) {
    return std::lerp(stroke.x0, stroke.x1, std::clamp((at - stroke.y0) / dy, 0.0F, 1.0F));
  };
  const float a = x_at(y - reach);
  const float b = x_at(y + reach);
  return {std::min(a, b), std::max(a, b)};
}

void draw_component(const Draw& draw, int index, const Rows& rows, int begin, int end) {
  const Component component = draw.to.format->components[index];
  const PlaneLayout layout = draw.to.format->layout(component.plane);
  const int columns = layout.row_bytes(draw.to.size) / component.step;
  const int across = 1 << component.shift_x;
  const int down = 1 << component.shift_y;
  const float first_x = 0.5F * draw.to.site_x(index);
  const float first_y = 0.5F * draw.to.site_y(index);
  for (const Stroke& stroke : draw.strokes) {
    const float reach = stroke.radius + across;
    const auto [top, bottom] =
        samples_between(std::min(stroke.y0, stroke.y1) - reach,
                        std::max(stroke.y0, stroke.y1) + reach, first_y, down, begin, end);
    for (int y = top; y < bottom; ++y) {
      const float centre_y = first_y + y * down;
      const auto [low, high] = span_near(stroke, centre_y, reach);
      const auto [left, right] =
          samples_between(low - reach, high + reach, first_x, across, 0, columns);
      for (int x = left; x < right; ++x) {
        uint8_t& code = rows[y][component.offset + x * component.step];
        const float cover = stroke.cover(first_x + x * across, centre_y, across);
        code = static_cast<uint8_t>(std::lrint(code + (stroke.colour[index] - code) * cover));
      }
    }
  }
}

}  // namespace

void run(const Draw& draw, Workspace& workspace) {
  constexpr int kLeastRows = 64;
  const Format& format = *draw.to.format;
  const auto planes = map_planes(draw.to, Access::write);
  for (int index = 0; index < format.component_count; ++index) {
    const Component& component = format.components[index];
    workspace.pool.run_ranges(component.samples(draw.to.size).height, kLeastRows,
                              [&](int begin, int end, int /*thread*/) {
                                draw_component(draw, index, planes[component.plane], begin, end);
                              });
  }
}

}  // namespace cameo::cpu
