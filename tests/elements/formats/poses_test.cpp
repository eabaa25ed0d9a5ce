// Finds and draws poses in studio formats, fields, crops, wide pixels and turned frames.
#include <opencv2/imgproc.hpp>

#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/poses.h"

namespace cameo::test {
namespace {

const cv::Size kSize{512, 512};
// Where the models on TFLite find it, and how far from there it may be.
const cv::Point2d kNose{226, 129};
constexpr double kNear = 11;
// The face and the shoulders.
const cv::Range kInView{0, 13};

struct Found {
  Pose pose;
  cv::Mat1b mask;
};

Found find(Frame frame, const std::string& before = "") {
  const Frame out = process(before + pose_on(kCpu, "model=lite mask=true") + " ! " +
                                kCpu.composite("mode=mask refine=false") + kGray,
                            std::move(frame));
  return {only_pose(out), picture_of(out).components[0] > 127};
}

Pose pose_in(Frame frame) {
  return only_pose(process(pose_on(kCpu, "model=lite"), std::move(frame)));
}

class StudioPoses : public testing::Test {
 protected:
  void SetUp() override { CAMEO_NEED_POSE_MODELS_AND_ASTRONAUT(); }
};

TEST_F(StudioPoses, AreFoundInEveryNewFormat) {
  for (const auto* formats : {&kStudioFormats, &kDeepFormats}) {
    for (const std::string& format : *formats) {
      if (format == "GRAY8") continue;
      const Pose pose = pose_in(frame_of(deep_encode(astronaut(), format, "bt2020")));
      EXPECT_LT(cv::norm(pose.nose(kSize) - kNose), kNear) << format;
    }
  }
}

TEST_F(StudioPoses, InGrayAreThoseOfTheSamePictureInRgb) {
  const Picture gray = encode(astronaut(), "GRAY8");
  const Picture rgb{"RGB", "", std::vector(3, gray.components[0])};
  EXPECT_LT(
      largest_error(pose_in(frame_of(gray)).pixels(kSize), pose_in(frame_of(rgb)).pixels(kSize)),
      0.1);
}

TEST_F(StudioPoses, AreThoseOfTheCroppedPicture) {
  const cv::Rect window{37, 11, 400, 450};
  const DeepPicture whole = deep_encode(astronaut(), "v210");
  const Frame out = process(pose_on(kCpu, "model=lite"), cropped_frame_of(whole, window));
  EXPECT_LT(cv::norm(only_pose(out).nose(window.size()) + cv::Point2d(window.tl()) - kNose), kNear);
  // The pixels pass through, so their mark must too.
  EXPECT_NE(gst_buffer_get_video_crop_meta(out.buffer.get()), nullptr);
}

TEST_F(StudioPoses, ComeFromTheEarlierFieldAlone) {
  const DeepPicture person = deep_encode(astronaut({512, 486}), "I420");
  const DeepPicture others[] = {deep_noise("I420", person.size()),
                                deep_flat("I420", person.size(), {16, 128, 128})};
  for (const bool top_first : {true, false}) {
    std::vector<Pose> poses;
    for (const DeepPicture& other : others) {
      DeepPicture woven = top_first ? weave(person, other) : weave(other, person);
      woven.colorimetry = person.colorimetry;
      woven.scan = poses.empty() ? Scan::interleaved : Scan::mixed_interlaced;
      Frame frame = frame_of(woven);
      if (!top_first) GST_BUFFER_FLAG_UNSET(frame.buffer.get(), GST_VIDEO_BUFFER_FLAG_TFF);
      poses.push_back(pose_in(std::move(frame)));
    }
    EXPECT_LT(cv::norm(poses[0].nose(kSize) - kNose), kNear) << top_first;
    EXPECT_EQ(largest_error(poses[0].pixels(kSize), poses[1].pixels(kSize)), 0) << top_first;
  }
}

TEST_F(StudioPoses, AreThoseOfThePictureWithSquarePixels) {
  const Found square = find(frame_of(encode(astronaut(), "RGB")));
  Picture squeezed = encode(astronaut({256, 512}), "RGB");
  squeezed.pixel = {2, 1};
  const Found wide = find(frame_of(squeezed));
  EXPECT_LT(largest_error(wide.pose.pixels(kSize).rowRange(kInView),
                          square.pose.pixels(kSize).rowRange(kInView)),
            kNear);
  EXPECT_NEAR(wide.pose.landmarks[0].z, square.pose.landmarks[0].z,
              0.2 * std::abs(square.pose.landmarks[0].z));
  cv::Mat1b mask;
  cv::resize(wide.mask, mask, kSize, 0, 0, cv::INTER_NEAREST);
  EXPECT_GT(iou(mask, square.mask), 0.94);
}

// videoflip makes the upright picture of each tag, so it is the judge of what a tag means.
TEST_F(StudioPoses, AreFoundUprightAndGivenInTheStoredFrame) {
  const cv::Mat3b rgb = astronaut()(cv::Rect(0, 0, 448, 512)).clone();
  const Found upright = find(frame_of(encode(rgb, "RGBA")));
  const auto flipped = [](const std::string& how, const Picture& picture) {
    return picture_of(process("videoflip video-direction=" + how, frame_of(picture)));
  };
  struct Case {
    const char* tag;
    const char* undo;  // From the upright picture to the stored one.
    cv::Matx22d turn;
  };
  const Case cases[] = {{"rotate-90", "90l", {0, 1, -1, 0}},
                        {"rotate-180", "180", {-1, 0, 0, -1}},
                        {"rotate-270", "90r", {0, -1, 1, 0}},
                        {"flip-rotate-0", "horiz", {-1, 0, 0, 1}},
                        {"flip-rotate-270", "ul-lr", {0, 1, 1, 0}}};
  for (const auto& [tag, undo, turn] : cases) {
    SCOPED_TRACE(tag);
    const std::string tagger = std::string("taginject tags=image-orientation=") + tag + " ! ";
    const Picture stored = flipped(undo, encode(rgb, "RGBA"));
    ASSERT_EQ(
        difference(picture_of(process(tagger + "videoflip video-direction=auto", frame_of(stored))),
                   encode(rgb, "RGBA")),
        0);
    const Found found = find(frame_of(stored), tagger);
    for (int k = 0; k < kLandmarks; ++k) {
      const GstCameoLandmark& was = upright.pose.landmarks[k];
      const GstCameoLandmark& is = found.pose.landmarks[k];
      const cv::Vec2d middle{0.5, 0.5};
      EXPECT_LT(
          cv::norm(turn * (cv::Vec2d(was.x, was.y) - middle) + middle - cv::Vec2d(is.x, is.y)),
          1e-3);
      EXPECT_LT(
          cv::norm(turn * cv::Vec2d(was.world_x, was.world_y) - cv::Vec2d(is.world_x, is.world_y)),
          1e-3);
      EXPECT_NEAR(is.z * stored.size().width, was.z * rgb.cols, 0.5);
    }
    EXPECT_GT(iou(found.mask, flipped(undo, {"GRAY8", "", {upright.mask}}).components[0]), 0.99);
  }
}

// All its points are in the middle, and the last that is drawn is on the right side.
Frame with_dot(Frame frame) {
  Pose pose{7, 1};
  pose.landmarks.fill({0.5F, 0.5F, 0, 1, 1});
  return with_poses(std::move(frame), {pose});
}

using StudioOverlay = BackendTest;
CAMEO_ON_EVERY_BACKEND(StudioOverlay);

// At 108 lines this is a dot with a radius of 10.
std::string dot_on(const Backend& backend) {
  return "cameooverlay ids=false line-width=100 right-color=0xff20c0e0 " + backend.properties();
}

TEST_P(StudioOverlay, DrawsTheExactColourInEveryNewFormatAndMatrix) {
  const cv::Size size{60, 108};
  const cv::Mat1b inside = box_mask(size, {26, 50, 8, 8}) > 0;
  const cv::Mat1b outside = box_mask(size, {16, 40, 28, 28}) == 0;
  Pipeline pipeline(fed(dot_on(backend())));
  for (const auto* formats : {&kStudioFormats, &kDeepFormats}) {
    for (const std::string& format : *formats) {
      for (const char* colorimetry : {"bt601", "bt709", kMatrix2020, kFull709}) {
        const DeepPicture source = deep_noise(format, size, colorimetry);
        const DeepPicture out = deep_picture_of(pipeline.process(with_dot(frame_of(source))));
        const DeepPicture colour =
            deep_encode(cv::Mat3b(size, {0x20, 0xc0, 0xe0}), format, colorimetry);
        EXPECT_EQ(difference(out, colour, inside), 0) << format << ", " << colorimetry;
        EXPECT_EQ(difference(out, source, outside), 0) << format << ", " << colorimetry;
      }
    }
  }
}

TEST_P(StudioOverlay, DrawsRoundDotsOnPixelsOfAnyShape) {
  Pipeline pipeline(fed(dot_on(backend())));
  for (const cv::Size pixel : {cv::Size(1, 1), {2, 1}, {1, 2}}) {
    Picture black = flat("GRAY8", {60, 108}, {});
    black.pixel = pixel;
    const Frame out = pipeline.process(with_dot(frame_of(black)));
    const cv::Rect dot = cv::boundingRect(picture_of(out).components[0] > 100);
    EXPECT_NEAR(dot.height, 20, 2) << pixel;
    EXPECT_NEAR(1.0 * dot.width * pixel.width / pixel.height, 20, 2) << pixel;
  }
}

TEST_P(StudioOverlay, WritesIdsThatAreUprightOnceTheFrameIs) {
  const std::string overlay =
      "cameooverlay skeletons=false line-width=30 " + backend().properties();
  const Picture black = flat("GRAY8", {108, 108}, {});
  const Picture upright = picture_of(process(overlay, with_dot(frame_of(black))));
  const Frame turned = process("taginject tags=image-orientation=rotate-90 ! " + overlay +
                                   " ! videoflip video-direction=auto",
                               with_dot(frame_of(black)));
  EXPECT_GT(cv::countNonZero(upright.components[0]), 0);
  EXPECT_LE(difference(picture_of(turned), upright), 1);
}

}  // namespace
}  // namespace cameo::test
