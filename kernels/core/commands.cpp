#include "kernels/core/commands.h"

#include <bit>
#include <cmath>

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
  check_range(copy.to, 0, copy.size);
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
