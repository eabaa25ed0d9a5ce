#include "kernels/core/colour.h"

#include <algorithm>
#include <cmath>

namespace cameo {
namespace {

constexpr double kNeutralChroma = 128;

struct Levels {
  double black;
  double luma_span;
  double chroma_span;
};

Levels levels_of(const Colorimetry& colorimetry) {
  return colorimetry.full_range ? Levels{0, 255, 255} : Levels{16, 219, 224};
}

uint8_t nearest_code(double value) {
  return static_cast<uint8_t>(std::lround(std::clamp(value, 0.0, 255.0)));
}

}  // namespace

ColourMatrix rgb_from_codes(Family family, const Colorimetry& colorimetry) {
  const Levels levels = levels_of(colorimetry);
  const double kr = colorimetry.kr;
  const double kb = colorimetry.kb;
  const double kg = 1 - kr - kb;
  const std::array<double, 3> from_u{0, -2 * kb * (1 - kb) / kg, 2 * (1 - kb)};
  const std::array<double, 3> from_v{2 * (1 - kr), -2 * kr * (1 - kr) / kg, 0};

  ColourMatrix matrix{};
  for (int row = 0; row < 3; ++row) {
    double constant = -levels.black / levels.luma_span;
    matrix[row][family == Family::rgb ? row : 0] = static_cast<float>(1 / levels.luma_span);
    if (family == Family::yuv) {
      matrix[row][1] = static_cast<float>(from_u[row] / levels.chroma_span);
      matrix[row][2] = static_cast<float>(from_v[row] / levels.chroma_span);
      constant -= (from_u[row] + from_v[row]) * kNeutralChroma / levels.chroma_span;
    }
    matrix[row][3] = static_cast<float>(constant);
  }
  return matrix;
}

Codes encode_colour(uint32_t argb, const Format& format, const Colorimetry& colorimetry) {
  const Levels levels = levels_of(colorimetry);
  const auto channel = [&](unsigned shift) { return ((argb >> shift) & 0xffU) / 255.0; };
  const auto level = [&](double value) {
    return nearest_code(levels.black + levels.luma_span * value);
  };
  const double r = channel(16);
  const double g = channel(8);
  const double b = channel(0);
  const auto alpha = static_cast<uint8_t>(format.has_alpha ? argb >> 24U : 0xffU);
  if (format.family == Family::rgb) return {level(r), level(g), level(b), alpha};

  const double y = g + colorimetry.kr * (r - g) + colorimetry.kb * (b - g);
  const auto chroma = [&](double primary, double share) {
    return nearest_code(kNeutralChroma + levels.chroma_span * (primary - y) / (2 * (1 - share)));
  };
  return {level(y), chroma(b, colorimetry.kb), chroma(r, colorimetry.kr), alpha};
}

}  // namespace cameo
