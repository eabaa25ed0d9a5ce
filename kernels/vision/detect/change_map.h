// Knows where the picture is moving, and where it has changed since it was last searched.
#pragma once

#include "kernels/core/detections.h"
#include "kernels/vision/detect/exposure.h"
#include "kernels/vision/detect/thumbnail.h"

namespace cameo::vision {

// Boxes are in the Scene.
class ChangeMap {
 public:
  // Takes the next frame, `seconds` after the last. Returns whether it starts a scene, in which
  // case nothing counts as changed.
  bool follow(Backend& backend, const Pyramid& frame, Orientation orientation, double seconds);
  // Makes the next frame start a scene.
  void reset() { now_ = {}; }

  const Thumbnail& now() const { return now_; }
  const Thumbnail& before() const { return before_; }
  float gain() const { return exposure_.gain(); }

  // These return a fraction of the box's cells: those that differ from the last frame, and those
  // that differ from when they were searched.
  double moving(const Box& box) const;
  double changed(const Box& box) const;
  // Returns the fraction that differs from the empty room, if that has been seen there.
  std::optional<double> foreground(const Box& box) const;
  // Returns whether the box is one flat colour, but for noise.
  bool is_plain(const Box& box) const { return now_.contrast(box) < threshold_; }

  struct Area {
    Box box;
    bool marked;  // It has changed by more than a shadow or a reflection would change it.
  };
  // Returns the changed areas outside the `known` boxes, the largest first.
  std::vector<Area> changed_areas(std::span<const Box> known) const;
  void mark_searched(const Box& window, std::span<const Box> except = {});
  // Takes what is still and outside these boxes for the empty room.
  void learn_background(std::span<const Box> occupied);

  Activity activity(const Affine& from_fractions) const;

 private:
  bool is_cut(float change) const;
  float measure_motion(double seconds);
  void follow_lighting();
  bool has_changed(int cell) const {
    return difference(now_.colours()[cell], searched_[cell]) > threshold_;
  }

  BufferPtr staging_;
  Thumbnail now_, before_;
  Exposure exposure_;
  uint64_t frames_ = 0;  // Since the cut.
  float highlight_ = 1;
  float threshold_ = 0;                     // The least difference that is no noise.
  float last_change_ = 0;                   // Of the whole picture, from the frame before.
  Thumbnail::Colour lighting_{1, 1, 1, 1};  // Factors that the remembered colours still lack.
  std::vector<float> still_seconds_;
  std::vector<Thumbnail::Colour> searched_;
  std::vector<Thumbnail::Colour> background_;  // Its fourth value is 1 where it has been seen.
};

}  // namespace cameo::vision
