// Conversions between a frame's codes and RGB.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/core/format.h"

namespace cameo {

struct Colorimetry {
  double kr = 0.2126;  // Red's and blue's shares of luma.
  double kb = 0.0722;
  bool full_range = true;
  bool cosited_x = false;  // Chroma lies on the first pixel that it covers, not between them.
  bool cosited_y = false;

  bool operator==(const Colorimetry&) const = default;
};

// One 8-bit code for each component of a format.
using Codes = std::array<uint8_t, 4>;

// Each row gives one of R, G and B in 0..1, before clipping, from (code 0, code 1, code 2, 1).
using ColourMatrix = std::array<std::array<float, 4>, 3>;

ColourMatrix rgb_from_codes(Family family, const Colorimetry& colorimetry);

// The nearest codes to 0xAARRGGBB. The alpha applies only to a format that has one.
Codes encode_colour(uint32_t argb, const Format& format, const Colorimetry& colorimetry);

}  // namespace cameo
