// Upsamples masks to the frame's size, along the picture's own edges.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/ops/matte/commands.h"
#include "kernels/vision/common/masks.h"
#include "kernels/vision/common/pyramid.h"

namespace cameo::vision {

class Refiner {
 public:
  explicit Refiner(Backend& backend) : backend_(backend), union_(backend) {}

  // Returns the masks' union, once the commands have run. It lasts until the next call. Give an
  // interlaced frame whole: the rows of each field follow the edges of that field alone.
  Matte refine(const Pyramid& frame, std::span<const Mask> masks, std::vector<Command>& commands);

 private:
  // While this stays the same, colours are denoised from frame to frame.
  struct Geometry {
    FrameInfo frame;
    Crop area;
    Size cells;

    bool operator==(const Geometry&) const = default;
  };

  void take_masks(std::span<const Mask> masks, Refine& refine, std::vector<Command>& commands);
  void add_colours(const Pyramid& frame, double mask_pixel, Refine& refine,
                   std::vector<Command>& commands);

  Backend& backend_;
  MaskUnion union_;
  WorkingMemory tiles_, earlier_tiles_, alphas_, coarse_, sampled_, codes_, scratch_;
  std::array<WorkingMemory, 2> colours_;
  std::optional<Geometry> denoised_;  // Of the last frame, if it had colours.
};

}  // namespace cameo::vision
