// The pixel formats, described once for every back end.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "kernels/core/geometry.h"
#include "kernels/core/samples.h"

namespace cameo {

inline constexpr int kMaxPlanes = 4;

// Component 3 is alpha, or the unused byte of a format such as BGRx.
inline constexpr int kAlpha = 3;

enum class Family { yuv, rgb, gray };

// Where the samples of one component lie: its i-th value is sample offset + i * step of the plane's
// row.
struct Component {
  int plane = 0;
  int offset = 0;
  int step = 0;
  int shift_x = 0;  // One sample covers 1 << shift_x pixels across.
  int shift_y = 0;

  Size samples(Size frame) const {
    return {divide_up(frame.width, 1 << shift_x), divide_up(frame.height, 1 << shift_y)};
  }
};

// A plane's row as a repeating group of samples, such as the Y U Y V that holds two pixels.
struct PlaneLayout {
  struct Sample {
    int component = 0;
    int pixel = 0;  // The first pixel of the group that this sample describes.
  };

  Packing packing = Packing::bytes;
  int group_samples = 0;
  int group_pixels = 1;
  int shift_y = 0;
  std::array<Sample, 4> samples{};

  int row_samples(Size frame) const { return divide_up(frame.width, group_pixels) * group_samples; }
  int row_bytes(Size frame) const { return bytes_of_samples(packing, row_samples(frame)); }
  // Returns the plane's rows in a progressive frame, or in a field.
  int rows(Size frame) const { return divide_up(frame.height, 1 << shift_y); }
};

struct Format {
  std::string_view name;  // As GStreamer spells it.
  Family family;
  bool has_alpha;
  int component_count;
  // Y, U, V or R, G, B; then kAlpha. The first three can always be read: gray repeats its only one,
  // and rgb_from_codes() gives the repeats no weight.
  std::array<Component, 4> components;
  Packing packing = Packing::bytes;
  int depth = 8;

  int max_code() const { return (1 << depth) - 1; }
  int plane_count() const;
  PlaneLayout layout(int plane) const;
  // Returns a plane as an image: a texel of `step` bytes for each sample of its first component.
  // v210 has no such form.
  Component texels(int plane) const;
};

std::span<const Format> all_formats();

// Returns null if there is no such format.
const Format* find_format(std::string_view name);

// Returns a planar format with the same codes and no alpha, in which each sample covers a square of
// pixels. Its side is 1 << shift, from 4 to 16. No caps have such a format.
const Format& reduced_format(const Format& format, int shift);

// Returns the components that are part of the picture, which the x of BGRx is not.
inline int visible_components(const Format& format) {
  if (format.family == Family::gray) return 1;
  return format.has_alpha ? 4 : 3;
}

}  // namespace cameo
