#include "kernels/reference/matte.h"

#include "kernels/reference/sampling.h"

namespace cameo::reference {

void run(const JoinMask& join) {
  const Affine& m = join.to_source;
  const auto slopes = join.edge_slopes();
  const auto shares = shares_of(join.from);
  const auto inside = [](double position, int count, float slope) {
    return clamp_share(static_cast<float>(std::min(position, count - position) * slope + 0.5));
  };
  const Size source = join.from.size;
  float* out = join.to.buffer->write_floats();
  for (int y = 0; y < join.to.size.height; ++y) {
    for (int x = 0; x < join.to.size.width; ++x, ++out) {
      const double u = m.xx * (x + 0.5) + m.xy * (y + 0.5) + m.x0;
      const double v = m.yx * (x + 0.5) + m.yy * (y + 0.5) + m.y0;
      const float share =
          bilinear(tap_at(u - 0.5, source.width), tap_at(v - 0.5, source.height), shares) *
          inside(u, source.width, slopes[0]) * inside(v, source.height, slopes[1]);
      *out = join.combine(*out, share);
    }
  }
}

}  // namespace cameo::reference
