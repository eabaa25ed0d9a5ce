// Keeps the people in a frame and hides the rest.
#pragma once

#include <span>
#include <vector>

#include "kernels/vision/matte/masks.h"

namespace cameo::vision {

enum class Mode { blur, color, mask };

struct Effect {
  Mode mode = Mode::blur;
  double blur_sigma = 12;  // In pixels of a 1080-line frame.
  uint32_t color = 0xff00ff00;
};

class Compositor {
 public:
  explicit Compositor(Backend& backend);

  // Writes `to`, which has the frame's size and, but for Mode::mask, its format. The masks' union
  // is the people, so with no mask the effect covers the whole picture.
  void composite(const Frame& frame, std::span<const Mask> masks, const Effect& effect,
                 const Frame& to);

 private:
  void blur_background(const Frame& frame, double sigma, Blend& blend,
                       std::vector<Command>& commands);

  Backend& backend_;
  MaskUnion masks_;
  WorkingMemory cells_, scratch_;
};

}  // namespace cameo::vision
