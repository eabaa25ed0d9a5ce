// Hides other people's heads from the landmark model. It is made for one person, and with two faces
// in its crop it drifts from one to the other.
#pragma once

#include <span>

#include "kernels/vision/common/masks.h"
#include "kernels/vision/common/region.h"
#include "kernels/vision/common/scene.h"

namespace cameo::vision {

// A disc in the Scene.
struct Head {
  Head(Point face, const Region& body) : centre(face), radius(kBodyRadii * body.radius()) {}

  static constexpr double kBodyRadii = 0.16;

  Point centre;
  double radius;
};

class HeadCover {
 public:
  explicit HeadCover(Backend& backend) : backend_(backend) {}

  // Returns the frame for looking at `region`, with black over the heads in it that are clear of
  // `own`. It is a copy only if there are any, and then lasts from the added commands to those of
  // the next call.
  Sight apply(const Sight& sight, const Region& region, const Head& own,
              std::span<const Head> heads, std::vector<Command>& commands);

 private:
  Backend& backend_;
  WorkingMemory copy_;
};

}  // namespace cameo::vision
