// Views of pictures and masks.
#pragma once

#include <array>

#include "kernels/core/buffer.h"
#include "kernels/core/colour.h"
#include "kernels/core/format.h"
#include "kernels/core/geometry.h"

namespace cameo {

// What the caps say about every frame of a stream.
struct FrameInfo {
  const Format* format = nullptr;
  Size size;
  Colorimetry colorimetry;

  // Twice the distance from a sample's first pixel edge to its centre: 1, or 2 between two pixels.
  int site_x(int component) const {
    return colorimetry.cosited_x ? 1 : 1 << format->components[component].shift_x;
  }
  int site_y(int component) const {
    return colorimetry.cosited_y ? 1 : 1 << format->components[component].shift_y;
  }

  bool operator==(const FrameInfo&) const = default;
};

struct Plane {
  BufferPtr buffer;
  size_t offset = 0;
  int stride = 0;
};

struct Frame : FrameInfo {
  std::array<Plane, kMaxPlanes> planes;

  // From a plane's first byte to its last, which may end before the stride does.
  size_t plane_bytes(int index) const;
  // Throws unless every row of every plane lies inside its buffer.
  void check() const;
};

// A mapped plane.
struct Rows {
  uint8_t* data = nullptr;
  int stride = 0;

  uint8_t* operator[](int row) const { return data + static_cast<ptrdiff_t>(row) * stride; }
};

std::array<Rows, kMaxPlanes> map_planes(const Frame& frame, Access access);

// Copies the rows on the host, between frames of one format and size.
void copy_rows(const Frame& from, const Frame& to);

// Rows of floats without padding: one a pixel in a mask, four a cell in a reduced picture.
struct Grid {
  BufferPtr buffer;
  Size size;
};

// A person's share of each pixel. Kernels clamp its values to 0..1 and read NaN as 0.
struct Mask {
  Grid grid;
  Affine to_frame;
};

inline float clamp_share(float value) { return value > 0 ? (value < 1 ? value : 1.0F) : 0.0F; }

}  // namespace cameo
