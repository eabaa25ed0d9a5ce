// Finds where the people in a frame are.
#pragma once

#include <vector>

#include "kernels/infer/network.h"
#include "kernels/vision/pose.h"
#include "kernels/vision/scene.h"

namespace cameo::vision {

// Reads a model, and throws unless it has the shapes of BlazePose's detector.
infer::Graph load_pose_detector(const std::string& path, const infer::Limits& limits = {});

struct Detection {
  Region region;
  Point face;
};

class PoseDetector {
 public:
  PoseDetector(Backend& backend, infer::Graph model);

  // The surest first. It waits for the back end.
  std::vector<Detection> detect(const Sight& sight, double least_score);

 private:
  Backend& backend_;
  infer::Network network_;
  BufferPtr rows_, scores_;
};

}  // namespace cameo::vision
