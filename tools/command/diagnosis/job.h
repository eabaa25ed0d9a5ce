// The usual job, whole: a person is found in a 1080p NV12 frame, and the background is blurred.
#pragma once

#include "kernels/vision/composite/compositor.h"
#include "kernels/vision/segment/segmenter.h"

namespace cameo::command {

class BlurJob {
 public:
  static constexpr Size kSize{1920, 1080};

  BlurJob(Backend& backend, const vision::Model& model)
      : segmenter_(backend, {model, model}), compositor_(backend) {}

  // The work may go on after the call.
  void run(const Frame& frame, const Frame& output) {
    const std::array people{segmenter_.segment(frame, {.smoothing = 0.7}).mask};
    compositor_.composite(frame, {people}, {}, {output, std::nullopt});
  }

 private:
  vision::Segmenter segmenter_;
  vision::Compositor compositor_;
};

}  // namespace cameo::command
