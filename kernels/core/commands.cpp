#include "kernels/core/commands.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/core/error.h"

namespace cameo {
namespace {

// From `target` samples stretched over `pixels` to a component's own samples.
Axis into_component(int target, int pixels, int shift, int site) {
  return {2 * int64_t{pixels}, pixels - int64_t{site} * target, int64_t{2} * target << shift,
          divide_up(pixels, 1 << shift)};
}

// From samples `spacing` pixels apart, the first `half_pixels` from the edge, to a grid that has
// `per` entries for each `pixels` pixels.
Axis into_grid(int spacing, int half_pixels, int per, int pixels, int count) {
  return {int64_t{2} * spacing * per, int64_t{half_pixels} * per - pixels, int64_t{2} * pixels,
          count};
}

void check_range(const BufferPtr& buffer, size_t offset, size_t size) {
  require(buffer && offset <= buffer->size() && size <= buffer->size() - offset,
          "a command reaches beyond its buffer");
}

void check_mask(const Grid& mask) {
  require(mask.size.within_limits(), "a mask has no legal size");
  check_range(mask.buffer, 0, mask_bytes(mask.size));
}

void check_cells(const Grid& cells, Size frame, int cell) {
  require(std::has_single_bit(static_cast<unsigned>(cell)) && cell <= Shrink::kMaxCell &&
              cells.size == cells_of(frame, cell),
          "cells do not fit their frame");
  check_range(cells.buffer, 0, cell_bytes(cells.size));
}

void check_one(const RunProgram& run) { require(run.program != nullptr, "there is no program"); }

void check_one(const CopyBytes& copy) {
  check_range(copy.from, copy.from_offset, copy.size);
  check_range(copy.to, copy.to_offset, copy.size);
}

void check_one(const CopyFrame& copy) {
  copy.from.check();
  copy.to.check();
  require(copy.from.format == copy.to.format && copy.from.size == copy.to.size,
          "a copy changes format or size");
}

void check_one(const Sample& sample) {
  sample.frame.check();
  require(sample.size.within_limits() && sample.frame.format->component_count >= 3,
          "a frame cannot be sampled");
  check_range(sample.to, sample.to_offset, cell_bytes(sample.size));
}

void check_one(const SampleRegion& sample) {
  check_one(Sample{sample.frame, sample.to, sample.to_offset, sample.size});
  require(sample.to_frame.inverse().has_value(), "a region is not finite");
}

void check_one(const RefinePoints& refine) {
  require(refine.count > 0 && refine.count <= kMaxSide && refine.heat_size.within_limits() &&
              refine.cell > 0 && refine.heat_offset % sizeof(float) == 0,
          "a heat map has no legal size");
  check_range(refine.points, 0, refine.points_bytes());
  check_range(refine.heat, refine.heat_offset, refine.heat_bytes());
}

void check_one(const Draw& draw) {
  draw.to.check();
  for (const Stroke& stroke : draw.strokes) {
    for (const float value : {stroke.x0, stroke.y0, stroke.x1, stroke.y1, stroke.radius}) {
      require(std::abs(value) <= Draw::kFarthest, "a stroke is not finite");
    }
    require(stroke.radius >= 0 && stroke.opacity >= 0 && stroke.opacity <= 1,
            "a stroke is not valid");
  }
}

void check_one(const JoinMask& join) {
  check_mask(join.from);
  check_mask(join.to);
}

void check_one(const Shrink& shrink) {
  shrink.frame.check();
  require(shrink.frame.format->component_count >= 3, "a frame cannot be shrunk");
  check_mask(shrink.mask);
  check_cells(shrink.to, shrink.frame.size, shrink.cell);
}

void check_one(const Blur& blur) {
  require(blur.sigma >= 0 && blur.cells.size.within_limits(), "a blur has no legal size");
  check_range(blur.cells.buffer, 0, cell_bytes(blur.cells.size));
  check_range(blur.scratch, 0, cell_bytes(blur.cells.size));
}

void check_one(const Blend& blend) {
  blend.to.check();
  check_mask(blend.mask);
  if (const auto* picture = std::get_if<Frame>(&blend.foreground)) {
    picture->check();
    require(picture->format == blend.to.format && picture->size == blend.to.size,
            "a blend changes format or size");
  }
  require(blend.tint == 0 || (blend.tint > 0 && blend.tint <= 1 &&
                              std::holds_alternative<Frame>(blend.foreground) &&
                              std::holds_alternative<Codes>(blend.background)),
          "a tint needs a picture and a colour");
  if (const auto* cells = std::get_if<Grid>(&blend.background)) {
    check_cells(*cells, blend.to.size, blend.cell);
  }
}

}  // namespace

Axis Sample::axis_x(int component) const {
  return into_component(size.width, frame.size.width, frame.format->components[component].shift_x,
                        frame.site_x(component));
}

Axis Sample::axis_y(int component) const {
  return into_component(size.height, frame.size.height, frame.format->components[component].shift_y,
                        frame.site_y(component));
}

Affine SampleRegion::to_samples(int component) const {
  const double across = 1 << frame.format->components[component].shift_x;
  const double down = 1 << frame.format->components[component].shift_y;
  const Affine centres{.x0 = 0.5, .y0 = 0.5};
  const Affine samples{1 / across, 0,        -frame.site_x(component) / (2 * across),
                       0,          1 / down, -frame.site_y(component) / (2 * down)};
  return centres.then(to_frame).then(samples);
}

void copy_bytes(const CopyBytes& copy) {
  std::memcpy(copy.to->map(Access::write) + copy.to_offset,
              copy.from->map(Access::read) + copy.from_offset, copy.size);
}

void refine_points(const RefinePoints& refine) {
  const float* heat = refine.heat->read_floats() + refine.heat_offset / sizeof(float);
  float* point = refine.points->write_floats();
  const Size size = refine.heat_size;
  for (int index = 0; index < refine.count; ++index, point += RefinePoints::kPointFloats) {
    const float u = point[0] / refine.cell;
    const float v = point[1] / refine.cell;
    if (!(u >= 0 && u < size.width && v >= 0 && v < size.height)) continue;
    const int column = static_cast<int>(u);
    const int row = static_cast<int>(v);
    float largest = -1;
    float total = 0;
    float sum_x = 0;
    float sum_y = 0;
    for (int y = std::max(row - RefinePoints::kReach, 0);
         y <= std::min(row + RefinePoints::kReach, size.height - 1); ++y) {
      for (int x = std::max(column - RefinePoints::kReach, 0);
           x <= std::min(column + RefinePoints::kReach, size.width - 1); ++x) {
        const float logit = heat[(static_cast<size_t>(y) * size.width + x) * refine.count + index];
        const float weight = 1 / (1 + std::exp(-std::clamp(logit, -30.0F, 30.0F)));
        largest = std::max(largest, logit);
        total += weight;
        sum_x += weight * x;
        sum_y += weight * y;
      }
    }
    if (largest < 0) continue;
    // The models were trained with no half cell added here.
    point[0] = refine.cell * sum_x / total;
    point[1] = refine.cell * sum_y / total;
  }
}

float Stroke::cover(float x, float y, float width) const {
  const float dx = x1 - x0;
  const float dy = y1 - y0;
  const float along =
      std::clamp(((x - x0) * dx + (y - y0) * dy) / std::max(dx * dx + dy * dy, 1e-6F), 0.0F, 1.0F);
  const float ex = x - x0 - along * dx;
  const float ey = y - y0 - along * dy;
  return opacity * clamp_share((radius - std::sqrt(ex * ex + ey * ey)) / width + 0.5F);
}

std::array<float, 2> JoinMask::edge_slopes() const {
  return {static_cast<float>(1 / std::hypot(to_source.xx, to_source.xy)),
          static_cast<float>(1 / std::hypot(to_source.yx, to_source.yy))};
}

int Blur::radius() const { return static_cast<int>(std::ceil(3 * sigma)); }

float Blur::falloff() const { return -0.5F / std::max(sigma * sigma, 1e-2F); }

Axis Blend::mask_x(const PlaneLayout& layout, int byte) const {
  const PlaneLayout::Byte& what = layout.bytes[byte];
  return into_grid(layout.group_pixels, 2 * what.pixel + to.site_x(what.component), mask.size.width,
                   to.size.width, mask.size.width);
}

Axis Blend::mask_y(const PlaneLayout& layout) const {
  return into_grid(1 << layout.shift_y, to.site_y(layout.bytes[0].component), mask.size.height,
                   to.size.height, mask.size.height);
}

// Shrink takes a sample to lie amid the pixels that it covers. The way back does the same, so the
// blurred chroma keeps the frame's own siting.
Axis Blend::cells_x(const PlaneLayout& layout, int byte) const {
  const PlaneLayout::Byte& what = layout.bytes[byte];
  const int covered = 1 << to.format->components[what.component].shift_x;
  return into_grid(layout.group_pixels, 2 * what.pixel + covered, 1, cell,
                   cells_of(to.size, cell).width);
}

Axis Blend::cells_y(const PlaneLayout& layout) const {
  const int covered = 1 << layout.shift_y;
  return into_grid(covered, covered, 1, cell, cells_of(to.size, cell).height);
}

void check(const Command& command) {
  std::visit([](const auto& one) { check_one(one); }, command);
}

}  // namespace cameo
