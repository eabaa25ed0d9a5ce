// What the tests of cameopose show it, and how they read what it finds.
#pragma once

#include <opencv2/imgproc.hpp>

#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/poses.h"

namespace cameo::test {

inline constexpr GstClockTime kFrame = GST_SECOND / 30;
inline const cv::Size kAstronautSize{512, 512};
// Where the models on TFLite find it.
inline const cv::Point2d kAstronautNose{226, 129};

inline std::string masked(const Backend& backend, const std::string& more = "") {
  return pose_on(backend, "mask=true " + more) + " ! " + backend.composite("mode=mask") + kGray;
}

inline cv::Mat1b gray(const Frame& frame) { return picture_of(frame).components[0]; }

// The frame's poses, and its mask as the compositor sees it.
struct Found {
  std::vector<Pose> poses;
  cv::Mat1b mask;
};

inline Found find(Pipeline& pipeline, Frame frame) {
  const Frame out = pipeline.process(std::move(frame));
  return {poses_of(out), gray(out)};
}

inline Found find(const std::string& chain, const Picture& picture) {
  Pipeline pipeline(fed(chain));
  return find(pipeline, frame_of(picture));
}

inline Picture person(double shift = 0) {
  cv::Mat3b moved;
  cv::warpAffine(astronaut(), moved, cv::Matx23d(1, 0, shift, 0, 1, 0), kAstronautSize,
                 cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  return encode(moved, "NV12");
}

inline Picture nobody() { return flat("NV12", kAstronautSize, {120, 128, 128}, "bt601"); }

class PosesOnCpu : public testing::Test {
  void SetUp() override { CAMEO_NEED_POSE_MODELS_AND_ASTRONAUT(); }
};

}  // namespace cameo::test
