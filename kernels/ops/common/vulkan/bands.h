// How shaders reach the planes of a frame.
#pragma once

#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/core/frame.h"
#include "kernels/gpu/recorder.h"

namespace cameo::vulkan {

// Some rows of a plane, and how a shader finds row y in their binding: at base + y * stride. The
// base wraps around when the first rows are left out.
struct Band {
  Band() = default;
  Band(const Frame& frame, int index, int first_row, int last_row) {
    const Plane& plane = frame.planes[index];
    const size_t skipped = static_cast<size_t>(first_row) * plane.stride;
    range = {plane.buffer, plane.offset + skipped,
             static_cast<size_t>(last_row - first_row) * plane.stride +
                 frame.format->layout(index).row_bytes(frame.size)};
    base = range.lead() - static_cast<uint32_t>(skipped);
    stride = plane.stride;
  }

  Range range;
  uint32_t base = 0;
  uint32_t stride = 0;
};

using Bands = std::array<Band, kMaxPlanes>;

// A large frame is more than one binding can hold. This halves the output's rows until each part's
// bands_of(begin, end) fit, and calls emit(begin, end, bands) for it.
template <class BandsOf, class Emit>
void in_bands(const Recorder& recorder, int rows, const BandsOf& bands_of, const Emit& emit) {
  for (int begin = 0, length = rows; begin < rows;) {
    const int end = std::min(begin + length, rows);
    const Bands bands = bands_of(begin, end);
    if (length > 1 && !std::all_of(bands.begin(), bands.end(), [&](const Band& band) {
          return recorder.can_bind(band.range);
        })) {
      length = divide_up(length, 2);
      continue;
    }
    emit(begin, end, bands);
    begin = end;
  }
}

// Shaders write whole words.
inline void require_words(const Plane& plane) {
  require(plane.offset % 4 == 0 && plane.stride % 4 == 0, "an output is not aligned to words");
}

}  // namespace cameo::vulkan
