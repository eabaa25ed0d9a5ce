// Runs a detection model on one window of a frame.
#pragma once

#include <span>
#include <vector>

#include "kernels/nn/network.h"
#include "kernels/vision/common/pyramid.h"
#include "kernels/vision/common/scene.h"
#include "kernels/vision/detect/detection_model.h"

namespace cameo::vision {

// A frame as the detectors see it. Their boxes and windows are in its Scene.
struct View {
  Pyramid frame;
  Orientation orientation;
  float gain = 1;

  Scene scene() const { return {frame, orientation}; }
};

struct Hit {
  int label;  // The model's class.
  float score;
  Box box;
};

class Detector {
 public:
  // Below this score nothing is returned. Up to a usual threshold, a hit is only a hint.
  static constexpr float kFaintest = 0.15F;

  Detector(Backend& backend, DetectionModelPtr model);

  // Returns one hit for each object of these classes. It waits for the back end.
  std::vector<Hit> detect(const View& view, const Box& window, std::span<const int> classes,
                          float least_score);

 private:
  Backend& backend_;
  DetectionModelPtr model_;
  nn::Network network_;
  BufferPtr gray_;  // An input that is all letterbox.
  std::vector<BufferPtr> outputs_;
};

// Non-maximum suppression: returns the hits in groups of one object each, the best first in each.
std::vector<std::vector<Hit>> group_hits(std::vector<Hit> hits);
// Returns the group's best score, and its mean box, weighted by score.
Hit mean_of(std::span<const Hit> group);

}  // namespace cameo::vision
