#include "kernels/core/viewport.h"

#include <algorithm>
#include <cstring>

namespace cameo {
namespace {

int samples_before(int x, const Component& component) {
  return (x >> component.shift_x) * component.step;
}

// Whether a column of the plane starts on a byte, and at the same sample for all its components.
bool splits_evenly(const Format& format, int plane, int x) {
  const PlaneLayout layout = format.layout(plane);
  const int skipped = x / layout.group_pixels * layout.group_samples;
  if (format.packing == Packing::v210 && skipped % samples_per_word(format.packing) != 0)
    return false;
  return std::all_of(layout.samples.begin(), layout.samples.begin() + layout.group_samples,
                     [&](const PlaneLayout::Sample& sample) {
                       return samples_before(x, format.components[sample.component]) == skipped;
                     });
}

int bytes_before(int x, const PlaneLayout& layout) {
  return bytes_of_samples(layout.packing, x / layout.group_pixels * layout.group_samples);
}

// The stored row of a plane for a row of the viewport at `top`.
int stored_row(int row, int top, const PlaneLayout& layout, const FrameInfo& stored) {
  const int last = layout.rows(stored.size) - 1;
  if (!stored.interlaced || layout.shift_y == 0) return (top >> layout.shift_y) + row;
  // Two rows of chroma serve four of luma, one for each field.
  const int luma = top + row / 2 * 4 + row % 2;
  const int chroma = luma / 4 * 2 + luma % 2;
  return chroma <= last ? chroma : std::max(chroma - 2, 0);
}

void copy_samples(const Format& format, int plane, int x, const uint8_t* from, Size stored,
                  uint8_t* to, Size size) {
  const PlaneLayout layout = format.layout(plane);
  const int last = layout.row_samples(stored) - 1;
  for (int c = 0; c < format.component_count; ++c) {
    const Component& component = format.components[c];
    if (component.plane != plane) continue;
    const int skipped = samples_before(x, component);
    for (int sample = component.offset; sample < layout.row_samples(size);
         sample += component.step) {
      // An odd width ends with the sample of a pixel that is not there.
      const int source = sample + skipped <= last ? sample + skipped : sample;
      store_sample(format.packing, to, sample, load_sample(format.packing, from, source));
    }
  }
}

}  // namespace

bool Viewport::is_direct(const FrameInfo& stored) const {
  for (int plane = 0; plane < stored.format->plane_count(); ++plane) {
    if (!splits_evenly(*stored.format, plane, x)) return false;
    if (stored.interlaced && stored.format->layout(plane).shift_y > 0 && y % 4 != 0) return false;
  }
  return true;
}

Frame Viewport::view(const Frame& stored) const {
  Frame frame = stored;
  frame.size = size;
  for (int index = 0; index < stored.format->plane_count(); ++index) {
    const PlaneLayout layout = stored.format->layout(index);
    Plane& plane = frame.planes[index];
    plane.offset +=
        static_cast<size_t>(y >> layout.shift_y) * plane.stride + bytes_before(x, layout);
  }
  return frame;
}

void Viewport::copy(const Frame& stored, const Frame& to) const {
  const Format& format = *stored.format;
  const auto source = map_planes(stored, Access::read);
  const auto target = map_planes(to, Access::write);
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const PlaneLayout layout = format.layout(plane);
    const bool even = splits_evenly(format, plane, x);
    const int rows = to.rows(plane);
    for (int row = 0; row < rows; ++row) {
      const uint8_t* from = source[plane][stored_row(row, y, layout, stored)];
      if (even) {
        std::memcpy(target[plane][row], from + bytes_before(x, layout), layout.row_bytes(size));
      } else {
        copy_samples(format, plane, x, from, stored.size, target[plane][row], size);
      }
    }
  }
}

}  // namespace cameo
