// Decides which part of the picture to show, as a camera operator would.
#pragma once

#include <array>
#include <deque>
#include <map>

#include "kernels/core/detections.h"
#include "kernels/core/orientation.h"

namespace cameo::vision {

// The numbers are public.
enum class Follow { group, main };
enum class ShotSize { medium, close, full };

// Any of these may change from frame to frame.
struct Framing {
  Follow follow = Follow::group;
  ShotSize shot = ShotSize::medium;
  double max_zoom = 3;  // Beyond the widest crop.
  double speed = 1;

  bool operator==(const Framing&) const = default;
};

// Its own boxes are upright, in square units, with the picture 1 high.
class Framer {
 public:
  // Both shapes are a width over a height as it is displayed, before the frames are turned.
  Framer(double input_shape, double output_shape, const Orientation& orientation);

  // Takes a frame's people, and the time since the last frame. It returns the crop, as fractions of
  // the stored frame.
  Box follow(const Detections& found, double seconds, const Framing& framing);

 private:
  // A crop's left, top and height.
  using View = std::array<double, 3>;

  struct Subjects {
    Box shown;  // What the shot calls for.
    Box heads;
    Box doubts;  // Where else somebody may be.
    std::map<uint32_t, Box> each_head;
    bool sure = false;  // One of them is surely a person.
    bool at_desk = false;
  };

  Box box_of(const View& view) const;
  View within_picture(const View& view) const;
  View around(const Box& shown, const Box& heads, const Framing& framing) const;
  Subjects subjects_in(const Detections& found, const Framing& framing) const;
  View wanted(const Subjects& subjects, const Framing& framing);
  void aim(const View& wanted, const Subjects& subjects, double seconds, const Framing& framing);
  void move(double seconds);
  void keep_in_view(const Subjects& subjects);

  Box picture_;
  double shape_;  // Of the crop.
  Affine to_stored_, from_stored_;
  View widest_{};

  double now_ = 0;  // Seconds since the start of the scene.
  std::deque<std::pair<double, Subjects>> recent_;
  std::optional<Framing> framing_;
  double misframed_ = 0;  // For this many seconds.
  View view_{}, velocity_{}, goal_{};
  double time_to_goal_ = 0;
  std::vector<uint32_t> in_view_;
};

}  // namespace cameo::vision
