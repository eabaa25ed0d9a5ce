#include "kernels/core/geometry.h"

#include <cmath>

namespace cameo {

Affine Affine::stretch(Size from, Size to) {
  return {.xx = static_cast<double>(to.width) / from.width,
          .yy = static_cast<double>(to.height) / from.height};
}

Affine Affine::then(const Affine& next) const {
  return {next.xx * xx + next.xy * yx,           next.xx * xy + next.xy * yy,
          next.xx * x0 + next.xy * y0 + next.x0, next.yx * xx + next.yy * yx,
          next.yx * xy + next.yy * yy,           next.yx * x0 + next.yy * y0 + next.y0};
}

std::optional<Affine> Affine::inverse() const {
  // The kernels evaluate transforms in single precision, which these bounds keep finite.
  constexpr double kLargest = 1e9;
  for (const double value : {xx, xy, x0, yx, yy, y0}) {
    if (!(std::abs(value) < kLargest)) return std::nullopt;
  }
  const double determinant = xx * yy - xy * yx;
  if (std::abs(determinant) < 1 / kLargest) return std::nullopt;
  return Affine{yy / determinant,  -xy / determinant, (xy * y0 - yy * x0) / determinant,
                -yx / determinant, xx / determinant,  (yx * x0 - xx * y0) / determinant};
}

bool Affine::stretches(Size from, Size to) const {
  constexpr double kSlack = 1e-3;
  const double across =
      std::abs(xx * from.width - to.width) + std::abs(xy * from.height) + std::abs(x0);
  const double down =
      std::abs(yy * from.height - to.height) + std::abs(yx * from.width) + std::abs(y0);
  return across < kSlack && down < kSlack;
}

}  // namespace cameo
