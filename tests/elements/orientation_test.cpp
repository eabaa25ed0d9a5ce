// Video that is stored turned, with and without stock elements that turn it.
#include <opencv2/imgproc.hpp>

#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/poses.h"

namespace cameo::test {
namespace {

const std::string kMask = kCpu.chain("mode=mask") + kGray;
const std::string kFlip = "videoflip video-direction=auto";

cv::Mat3b upright() { return astronaut()(cv::Rect(60, 0, 360, 512)).clone(); }

// As a file with that tag stores the picture. The tag says what a display does: mirror, then turn.
cv::Mat3b stored_for(bool mirrored, int degrees) {
  cv::Mat3b stored = upright();
  for (int turned = 0; turned < degrees; turned += 90) {
    cv::rotate(stored.clone(), stored, cv::ROTATE_90_COUNTERCLOCKWISE);
  }
  if (mirrored) cv::flip(stored.clone(), stored, 1);
  return stored;
}

std::string tagged(bool mirrored, int degrees) {
  return cv::format("taginject tags=image-orientation=%srotate-%d ! ", mirrored ? "flip-" : "",
                    degrees);
}

cv::Mat1b people(const std::string& chain, const cv::Mat3b& picture) {
  return picture_of(process(chain, frame_of(encode(picture, "RGB")))).components[0] > 127;
}

class Turned : public testing::Test {
  void SetUp() override {
    CAMEO_NEED_MODELS_AND_ASTRONAUT();
    CAMEO_NEED_POSE_MODELS_AND_ASTRONAUT();
  }
};

TEST_F(Turned, VideoHasTheUprightMaskWhereverTheFlipIs) {
  const cv::Mat1b expected = people(kMask, upright());
  const std::vector chains{kFlip + " ! " + kMask, kMask + " ! " + kFlip,
                           "( " + kFlip + " ) ! queue ! ( tee ! queue ) ! " + kMask};
  for (const bool mirrored : {false, true}) {
    for (const int degrees : {0, 90, 180, 270}) {
      for (const std::string& chain : chains) {
        const std::string whole = tagged(mirrored, degrees) + chain;
        EXPECT_GE(iou(people(whole, stored_for(mirrored, degrees)), expected), 0.98) << whole;
      }
    }
  }
}

TEST_F(Turned, VideoThatIsFlippedByHandIsUprightToo) {
  const cv::Mat1b expected = people(kMask, upright());
  const std::string tag = tagged(false, 90);
  for (const std::string& before :
       {tag + "videoflip video-direction=90r ! ", std::string("videoflip video-direction=90r ! "),
        tag + "videoflip video-direction=180 ! videoflip video-direction=90l ! "}) {
    EXPECT_GE(iou(people(before + kMask, stored_for(false, 90)), expected), 0.98) << before;
  }
  // Here the tag describes what the flip has made.
  cv::Mat1b shown;
  cv::rotate(people("videoflip video-direction=90l ! " + tag + kMask, upright()), shown,
             cv::ROTATE_90_CLOCKWISE);
  EXPECT_GE(iou(shown, expected), 0.98);
}

TEST_F(Turned, VideoHasTheUprightPoseAfterAFlip) {
  const auto pose_in = [](const std::string& before, const cv::Mat3b& picture) {
    return only_pose(process(before + pose_on(kCpu), frame_of(encode(picture, "RGB"))))
        .pixels(upright().size());
  };
  EXPECT_EQ(largest_error(pose_in(tagged(false, 90) + kFlip + " ! ", stored_for(false, 90)),
                          pose_in("", upright())),
            0);
}

}  // namespace
}  // namespace cameo::test
