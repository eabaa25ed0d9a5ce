#include "kernels/core/commands/matte.h"

#include <cmath>

namespace cameo {

void JoinMask::check() const {
  check_mask(from);
  check_mask(to);
}

std::array<float, 2> JoinMask::edge_slopes() const {
  return {static_cast<float>(1 / std::hypot(to_source.xx, to_source.xy)),
          static_cast<float>(1 / std::hypot(to_source.yx, to_source.yy))};
}

}  // namespace cameo
