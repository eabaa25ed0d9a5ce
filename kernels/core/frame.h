// Describes frames and masks. A copy of one shares its buffers, and keeps them alive.
#pragma once

#include <array>
#include <optional>

#include "kernels/core/buffer.h"
#include "kernels/core/colour.h"
#include "kernels/core/format.h"
#include "kernels/core/geometry.h"

namespace cameo {

// Describes a frame by its caps, and by its buffer's flags if the stream's interlace is mixed.
struct FrameInfo {
  const Format* format = nullptr;
  Size size;
  Colorimetry colorimetry;
  double pixel_aspect = 1;  // A pixel's width over its height.
  bool interlaced = false;  // Even and odd rows show different moments. There are at least two.
  int first_field = 0;      // The parity of the earlier one.

  // Rows of every plane alternate between the fields. At a height such as 486, 4:2:0 therefore has
  // one more row of chroma than a progressive frame, as in GStreamer's own layouts.
  int rows(int plane) const;

  // Twice the distance from a sample's first pixel edge to its centre: 1, or all that it covers.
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

  // Counts from a plane's first byte to its last, which may end before the stride does.
  size_t plane_bytes(int index) const;
  // Throws unless every row of every plane lies inside its buffer.
  void check_bounds() const;
  // Returns whether every offset and stride is a multiple of the packing's unit.
  bool is_aligned() const;
  // Throws unless the frame is both inside its buffers and aligned.
  void check() const;

  // Returns the even (0) or odd (1) rows, as a progressive frame in the same memory.
  Frame field(int parity) const;
};

// Lays a frame out in one buffer from `allocate`. Its offsets and strides are multiples of
// `alignment`, and it has room to be read as interlaced.
Frame allocate_frame(const FrameInfo& info, const Allocator& allocate, int alignment = 64);

// Maps a field's coordinates to its frame's.
inline Affine field_to_frame(int parity) { return {.yy = 2, .y0 = parity - 0.5}; }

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

inline size_t mask_bytes(Size size) { return static_cast<size_t>(size.area()) * sizeof(float); }
inline size_t cell_bytes(Size size) { return 4 * mask_bytes(size); }

// What a matting model adds to its mask. Both have the mask's size.
struct Foreground {
  BufferPtr colours;  // The people's own, without the background that shows through, as RGBx bytes.
  BufferPtr solid;    // A mask of where they are so opaque that the frame has those colours.
};

// Holds the people's alpha at each pixel. Kernels clamp its values to 0..1 and read NaN as 0.
struct Mask {
  Grid grid;
  Affine to_frame;
  // Only a matting model's mask has this. It is true alpha, which refining would spoil.
  std::optional<Foreground> foreground;
};

inline float clamp_unit(float value) { return value > 0 ? (value < 1 ? value : 1.0F) : 0.0F; }

}  // namespace cameo
