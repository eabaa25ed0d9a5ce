#include "kernels/core/frame.h"

#include <algorithm>
#include <cstring>

#include "kernels/core/error.h"

namespace cameo {

int FrameInfo::rows(int plane) const {
  const PlaneLayout layout = format->layout(plane);
  const int whole = layout.rows(size);
  return interlaced ? std::max(whole, 2 * layout.rows({size.width, size.height / 2})) : whole;
}

Frame Frame::field(int parity) const {
  Frame view = *this;
  view.size.height = (size.height + 1 - parity) / 2;
  view.pixel_aspect /= 2;
  view.interlaced = false;
  view.first_field = 0;
  for (Plane& plane : view.planes) {
    plane.offset += static_cast<size_t>(parity) * plane.stride;
    plane.stride *= 2;
  }
  return view;
}

size_t Frame::plane_bytes(int index) const {
  const PlaneLayout layout = format->layout(index);
  return static_cast<size_t>(planes[index].stride) * (rows(index) - 1) + layout.row_bytes(size);
}

bool Frame::is_aligned() const {
  const int unit = unit_bytes(format->packing);
  return std::all_of(planes.begin(), planes.end(), [unit](const Plane& plane) {
    return plane.offset % unit == 0 && plane.stride % unit == 0;
  });
}

void Frame::check() const {
  check_bounds();
  require(is_aligned(), "a frame's rows do not start on its words");
}

void Frame::check_bounds() const {
  require(format != nullptr && size.within_limits(), "a frame has no format or no legal size");
  for (int index = 0; index < format->plane_count(); ++index) {
    const Plane& plane = planes[index];
    const int row_bytes = format->layout(index).row_bytes(size);
    const auto refuse = [&](const auto&... problem) {
      throw Error(Fault::frame, "Plane ", index, " of a ", size.width, "x", size.height, " ",
                  format->name, " frame ", problem...,
                  ". Correct the caps or the video meta of the element that made the buffer.");
    };
    if (plane.stride < row_bytes) {
      refuse("has a stride of ", plane.stride, ", but its rows are ", row_bytes, " bytes long");
    }
    const size_t needed = plane_bytes(index);
    const size_t total = plane.buffer ? plane.buffer->size() : 0;
    const size_t available = plane.offset < total ? total - plane.offset : 0;
    if (available < needed) {
      refuse("needs ", needed, " bytes, but the buffer is too small and holds ", available);
    }
  }
}

std::array<Rows, kMaxPlanes> map_planes(const Frame& frame, Access access) {
  std::array<Rows, kMaxPlanes> rows{};
  for (int index = 0; index < frame.format->plane_count(); ++index) {
    const Plane& plane = frame.planes[index];
    rows[index] = {plane.buffer->map(access) + plane.offset, plane.stride};
  }
  return rows;
}

void copy_rows(const Frame& from, const Frame& to) {
  const auto source = map_planes(from, Access::read);
  const auto target = map_planes(to, Access::write_only);
  for (int index = 0; index < to.format->plane_count(); ++index) {
    const int row_bytes = to.format->layout(index).row_bytes(to.size);
    const int rows = std::min(from.rows(index), to.rows(index));
    for (int y = 0; y < rows; ++y) std::memcpy(target[index][y], source[index][y], row_bytes);
  }
}

Frame allocate_frame(const FrameInfo& info, const Allocator& allocate, int alignment) {
  Frame frame{info, {}};
  const int planes = info.format->plane_count();
  FrameInfo tallest = info;
  tallest.interlaced = true;
  size_t size = 0;
  for (int index = 0; index < planes; ++index) {
    const PlaneLayout layout = info.format->layout(index);
    frame.planes[index] = {nullptr, size, round_up(layout.row_bytes(info.size), alignment)};
    size += static_cast<size_t>(frame.planes[index].stride) * tallest.rows(index);
  }
  const BufferPtr buffer = allocate(size);
  for (int index = 0; index < planes; ++index) frame.planes[index].buffer = buffer;
  return frame;
}

}  // namespace cameo
