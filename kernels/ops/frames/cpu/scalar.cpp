// The kernels that need no vectors. Strokes touch few pixels, so drawing visits just those.
#include <cmath>

#include "kernels/core/workspace.h"
#include "kernels/ops/frames/commands.h"

namespace cameo::cpu {
namespace {

// Of the samples whose centres are at first + i * spacing, those from `low` to `high`.
std::pair<int, int> samples_between(float low, float high, float first, float spacing, int begin,
                                    int end) {
  const auto within = [&](float index) {
    return static_cast<int>(std::clamp<float>(index, begin, end));
  };
  return {within(std::ceil((low - first) / spacing)),
          within(std::floor((high - first) / spacing) + 1)};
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

template <Packing kPacking>
void draw_component(const Draw& draw, int index, const Rows& rows, int begin, int end) {
  const Component component = draw.to.format->components[index];
  const PlaneLayout layout = draw.to.format->layout(component.plane);
  const int columns = layout.row_samples(draw.to.size) / component.step;
  const auto [across, down, first_x, first_y, edge] = draw.lattice(index);
  for (const Stroke& stroke : draw.strokes) {
    const float reach = stroke.radius + edge;
    const auto [top, bottom] =
        samples_between(std::min(stroke.y0, stroke.y1) - reach,
                        std::max(stroke.y0, stroke.y1) + reach, first_y, down, begin, end);
    for (int y = top; y < bottom; ++y) {
      const float centre_y = first_y + y * down;
      const auto [low, high] = span_near(stroke, centre_y, reach);
      const auto [left, right] =
          samples_between(low - reach, high + reach, first_x, across, 0, columns);
      for (int x = left; x < right; ++x) {
        const int sample = component.offset + x * component.step;
        const int code = load_sample(kPacking, rows[y], sample);
        const float cover = stroke.cover(first_x + x * across, centre_y, edge);
        const auto drawn = std::lrint(code + (stroke.colour[index] - code) * cover);
        if (drawn != code) store_sample(kPacking, rows[y], sample, drawn);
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
    const auto rows = [&](int begin, int end, int /*thread*/) {
      with_packing(format.packing, [&](auto packing) {
        draw_component<packing()>(draw, index, planes[component.plane], begin, end);
      });
    };
    workspace.pool.run_ranges(draw.to.rows(component.plane), kLeastRows, rows);
  }
}

// These gain nothing from vectors, so the CPU runs their definitions.
void run(const CopyBytes& copy, Workspace& /*workspace*/) { reference::run(copy); }
void run(const CopyFrame& copy, Workspace& /*workspace*/) { reference::run(copy); }
void run(const RefinePoints& refine, Workspace& /*workspace*/) { reference::run(refine); }
void run(const Paint& paint, Workspace& /*workspace*/) { reference::run(paint); }

}  // namespace cameo::cpu
