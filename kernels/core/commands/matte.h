// The commands that make and improve masks.
#pragma once

#include <variant>

#include "kernels/core/commands/bounds.h"
#include "kernels/core/matte.h"
#include "kernels/core/orientation.h"

namespace cameo {

// The pixels of a frame that a model sees, and which way up.
struct Crop {
  int left = 0;
  int top = 0;
  Size size;
  Orientation orientation;

  // From an upright grid that is stretched over the crop, to the frame.
  Affine to_frame(Size grid) const {
    return Affine::stretch(grid, orientation.turn(size))
        .then(orientation.to_stored(size))
        .then({.x0 = 1.0 * left, .y0 = 1.0 * top});
  }

  bool operator==(const Crop&) const = default;
};

// Draws a mask into `to`, keeping the larger value. Beyond the mask's edges it draws 0.
struct JoinMask {
  Grid from;
  Grid to;
  Affine to_source;    // From pixels of `to` to pixels of `from`.
  bool first = false;  // Ignore what `to` holds.
  // If this is above 0, `from` is an earlier mask, and `to` moves towards it by this much where
  // `to` is 0.5. The pull falls to nothing at 0 and 1, so sure pixels never trail.
  float pull = 0;

  // What becomes of a pixel of `to`.
  float combine(float held, float drawn) const {
    if (first) return drawn;
    if (pull <= 0) return held > drawn ? held : drawn;
    const float sure = (2 * held - 1) * (2 * held - 1);
    return held + (drawn - held) * pull * (1 - sure * sure);
  }

  // How many pixels of `to` one pixel of `from` spans, across and down. The mask's own edge is
  // anti-aliased over one pixel of `to`, so that rounding cannot flip a pixel on it.
  std::array<float, 2> edge_slopes() const;

  void check() const;
  void inputs(const InputVisitor& visit) { visit(from.buffer); }
};

using MatteCommand = std::variant<JoinMask>;

}  // namespace cameo
