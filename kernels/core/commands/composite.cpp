#include "kernels/core/commands/composite.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/core/error.h"

namespace cameo {
namespace {

// From samples `spacing` pixels apart, the first `half_pixels` from the edge, to a grid that has
// `per` entries for each `pixels` pixels.
Axis into_grid(int spacing, int half_pixels, int per, int pixels, int count) {
  return {int64_t{2} * spacing * per, int64_t{half_pixels} * per - pixels, int64_t{2} * pixels,
          count};
}

void check_cells(const Grid& cells, Size frame, int cell) {
  require(std::has_single_bit(static_cast<unsigned>(cell)) && cell <= Shrink::kMaxCell &&
              cells.size == cells_of(frame, cell),
          "cells do not fit their frame");
  check_range(cells.buffer, 0, cell_bytes(cells.size));
}

}  // namespace

void Shrink::check() const {
  frame.check();
  require(frame.format->component_count >= 3, "a frame cannot be shrunk");
  check_mask(mask);
  check_cells(to, frame.size, cell);
}

void Blur::check() const {
  require(sigma >= 0 && cells.size.within_limits(), "a blur has no legal size");
  check_range(cells.buffer, 0, cell_bytes(cells.size));
  check_range(scratch, 0, cell_bytes(cells.size));
}

void Blend::check() const {
  to.check();
  check_mask(mask);
  if (const auto* picture = std::get_if<Frame>(&foreground)) {
    picture->check();
    require(picture->format == to.format && picture->size == to.size,
            "a blend changes format or size");
  }
  require(tint == 0 || (tint > 0 && tint <= 1 && std::holds_alternative<Frame>(foreground) &&
                        std::holds_alternative<Codes>(background)),
          "a tint needs a picture and a colour");
  if (const auto* cells = std::get_if<Grid>(&background)) {
    check_cells(*cells, to.size, cell);
  }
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

}  // namespace cameo
