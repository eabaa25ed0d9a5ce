// Hiding people errs on the safe side, and says when it cannot.
#include <gmock/gmock.h>

#include "tests/elements/detect/objects.h"
#include "tests/elements/support/scratch.h"
#include "tests/elements/support/variable.h"

namespace cameo::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Hiding = Detecting;
using HidingInRooms = DetectingInData;

const cv::Size kRoom{960, 540};
const cv::Rect kLeft{80, 240, 300, 300};
const cv::Rect kRight{600, 240, 300, 300};

// Her head, with its hair.
cv::Rect head_in(const cv::Rect& place) {
  const double unit = place.width / 512.0;
  return cv::Rect2d(place.x + 160 * unit, place.y + 25 * unit, 135 * unit, 160 * unit);
}

cv::Mat1b hidden_in(Pipeline& pipeline, const cv::Mat3b& rgb) {
  return hidden(show(pipeline, rgb, "RGB"));
}

TEST_F(Hiding, CoversANewcomerInTheFrameInWhichTheyAppear) {
  // Two come at once, so that one search cannot find both.
  const cv::Rect small{830, 20, 120, 120};
  const cv::Rect far{10, 20, 130, 130};
  for (const std::string& finder : {kCpu.segment(), kCpu.segment("interval=5"),
                                    std::string(kDetect), pose_on(kCpu, "mask=true")}) {
    Pipeline pipeline(fed(finder + " ! " + hiding()));
    const cv::Rect first{330, 240, 300, 300};
    for (int i = 0; i < 3; ++i)
      EXPECT_EQ(part_of(hidden_in(pipeline, stage(kRoom, {first})), small | far), 0);
    for (int i = 0; i < 6; ++i) {
      const cv::Mat1b covered = hidden_in(pipeline, stage(kRoom, {first, small, far}));
      for (const cv::Rect& place : {first, small, far}) {
        EXPECT_EQ(part_of(covered, head_in(place)), 1) << finder << place << i;
      }
    }
    EXPECT_TRUE(pipeline.messages(GST_MESSAGE_WARNING).empty()) << finder;
  }
}

TEST_F(Hiding, AddsAMarginWhileTheModesMaskAndAlphaStayExact) {
  const auto first_plane = [](const std::string& last, size_t plane = 0) {
    return picture_of(process(kCpu.segment() + " ! " + last,
                              frame_of(encode(stage(kRoom, {kLeft}), "RGBA"))))
        .components.at(plane);
  };
  const cv::Mat1b mask = first_plane(kCpu.composite("mode=mask"));
  EXPECT_LE(
      cv::norm(first_plane(kCpu.composite("mode=mask invert=true")), 255 - mask, cv::NORM_INF), 1);
  EXPECT_LE(
      cv::norm(first_plane(kCpu.composite("mode=alpha invert=true"), 3), 255 - mask, cv::NORM_INF),
      1);

  cv::Mat1b with_margin;
  cv::dilate(mask > 127, with_margin, cv::Mat1b(11, 11, 1));
  Pipeline pipeline(fed(kCpu.segment() + " ! " + hiding()));
  const cv::Mat1b covered = hidden_in(pipeline, stage(kRoom, {kLeft}));
  EXPECT_GT(cv::countNonZero(mask), 10000);
  EXPECT_EQ(cv::countNonZero(with_margin & ~covered), 0);
  EXPECT_EQ(part_of(covered, kRight), 0);
}

TEST_F(Hiding, KeepsALostPersonCoveredForAMomentOnly) {
  Pipeline pipeline(fed(kCpu.segment() + " ! " + hiding()));
  const cv::Rect place{400, 200, 200, 200};
  for (int i = 0; i < 3; ++i) hidden_in(pipeline, stage(kRoom, {place}));
  std::vector<double> covered(30);
  for (double& part : covered)
    part = part_of(hidden_in(pipeline, stage(kRoom, {})), head_in(place));
  EXPECT_EQ(covered[8], 1);
  EXPECT_EQ(covered.back(), 0);
}

TEST_F(Hiding, AlsoCoversTheRegionsThatAnApplicationMarks) {
  for (const char* target : {"target=people", "target=faces"}) {
    Frame frame = frame_of(encode(stage(kRoom, {}), "RGB"));
    gst_buffer_add_video_region_of_interest_meta(frame.buffer.get(), "hide", kLeft.x, kLeft.y,
                                                 kLeft.width, kLeft.height);
    gst_buffer_add_video_region_of_interest_meta(frame.buffer.get(), "car", kRight.x, kRight.y,
                                                 kRight.width, kRight.height);
    const cv::Mat1b covered =
        hidden(process(kCpu.segment() + " ! " + hiding(target), std::move(frame)));
    EXPECT_EQ(part_of(covered, kLeft), 1) << target;
    EXPECT_EQ(part_of(covered, kRight), 0) << target;
  }
}

TEST_F(Hiding, KeepsPeopleCoveredThroughAFlash) {
  Pipeline pipeline(fed(kCpu.segment() + " ! " + hiding()));
  const cv::Mat3b rgb = stage(kRoom, {kLeft});
  hidden_in(pipeline, rgb);
  EXPECT_EQ(part_of(hidden_in(pipeline, rgb * 0.02 + cv::Scalar::all(245)), head_in(kLeft)), 1);
}

TEST_F(Hiding, CoversEverythingWhenThereAreTooManyToTrack) {
  std::vector<cv::Rect> crowd;
  crowd.reserve(84);
  for (int i = 0; i < 84; ++i) crowd.emplace_back(160 * (i % 12), 154 * (i / 12), 154, 154);
  Pipeline pipeline(fed(kDetect + ("min-confidence=0.02 ! " + hiding("target=faces"))));
  const Frame out = show(pipeline, stage({1920, 1080}, crowd), "RGB");
  EXPECT_LE(ids_of(out).size(), 64U);
  EXPECT_EQ(part_of(hidden(out), {0, 0, 1920, 1080}), 1);
}

TEST_F(Hiding, AHeldMaskNeverShowsThePersonWhenTheTargetBecomesFaces) {
  Pipeline pipeline(
      fed(kCpu.segment(kPlain) + " ! " + hiding("invert=false on-missing-mask=hold")));
  hidden_in(pipeline, astronaut());
  pipeline.set("composite", "target", "faces");
  EXPECT_EQ(part_of(hidden_in(pipeline, astronaut()), head_in({0, 0, 512, 512})), 1);
}

TEST_F(Hiding, TargetFacesCoversTheHeadAndNotTheChest) {
  for (const char* invert : {"invert=true", "invert=false"}) {
    Pipeline pipeline(fed(kDetect + ("! " + hiding(std::string("target=faces ") + invert))));
    const cv::Mat1b covered = hidden_in(pipeline, stage(kRoom, {kLeft}));
    EXPECT_EQ(part_of(covered, head_in(kLeft)), 1) << invert;
    EXPECT_EQ(part_of(covered, {0, kLeft.y + 170, 960, 130}), 0) << invert;
  }
  Pipeline unsearched(fed(kCpu.segment(kPlain) + " ! " + hiding("target=faces")));
  EXPECT_EQ(part_of(hidden_in(unsearched, stage(kRoom, {kLeft})), {{}, kRoom}), 1);
  EXPECT_THAT(unsearched.messages(GST_MESSAGE_WARNING).at(0).text, HasSubstr("cameodetect"));
}

// The oracle is YOLOX, which hiding does not use. A head is the face in its box, or else the middle
// of that box's top.
TEST_F(HidingInRooms, CoversEveryHeadInEveryFrameAlsoFromBehind) {
  const std::string oracle =
      kDetect + ("min-confidence=0.6 model=" + in_quotes(data_path("models/yolox_nano.tflite")));
  for (const std::string room : {"corridor", "pair", "shop", "workshop"}) {
    const std::string clip = "rooms/" + room + ".mp4";
    Pipeline people(decoded(clip, kCpu.segment() + " ! " + hiding()));
    Pipeline faces(decoded(clip, kDetect + ("! " + hiding("target=faces"))));
    Pipeline judge(decoded(clip, oracle));
    int heads = 0;
    for (int frame = 0; const std::optional<Frame> seen = judge.pull(); ++frame) {
      const std::array covers{hidden(people.pull().value()), hidden(faces.pull().value())};
      EXPECT_LT(cv::countNonZero(covers[1]), cv::countNonZero(covers[0])) << room << frame;
      for (const Object& person : objects_of(*seen, "person")) {
        const cv::Rect2d& box = person.box;
        cv::Rect head = cv::Rect2d(box.x + 0.45 * box.width, box.y + 0.06 * box.height,
                                   0.1 * box.width, 0.08 * box.height);
        for (const Object& face : objects_of(*seen, "face")) {
          if (face.id == person.id) head = face.box;
        }
        EXPECT_EQ(part_of(covers[0], head), 1) << room << ' ' << frame << head;
        EXPECT_GT(part_of(covers[1], head), 0.5) << room << ' ' << frame << head;
        ++heads;
      }
    }
    EXPECT_GT(heads, 35) << room;
  }
}

TEST_F(HidingInRooms, LeavesAnEmptyRoomAlone) {
  // Model-labelled from contact sheets: the frames that show any of a person.
  const auto is_empty = [](int frame) {
    return frame < 60 || (frame > 197 && frame < 227) || frame > 449;
  };
  Pipeline pipeline(decoded("clips/one-by-one-person-detection.mp4", kDetect + ("! " + hiding())));
  double covered = 0;
  int empty = 0;
  for (int frame = 0; frame < 500; ++frame) {
    const Frame out = pipeline.pull().value();
    if (!is_empty(frame)) continue;
    covered += cv::mean(hidden(out))[0] / 255;
    ++empty;
  }
  std::cout << "Hidden in the empty room: " << covered / empty << '\n';
  EXPECT_LT(covered / empty, 0.02);
}

TEST_F(Hiding, WithoutTheDetectorsBlurWarnsOnceAndHidingIsAnError) {
  const Scratch older;
  for (const char* name : {"selfie_segmentation", "selfie_segmentation_landscape", "pose_detection",
                           "pose_landmark_full"}) {
    std::filesystem::copy(model_path(name), older.folder());
  }
  const Variable models("CAMEO_MODEL_DIR", older.folder());
  const Variable user("XDG_DATA_HOME", older.folder());
  const Variable system("XDG_DATA_DIRS", older.folder());
  const auto names_the_cure =
      AllOf(HasSubstr("object_detection.tflite"), HasSubstr("tools/fetch-models"));
  const cv::Mat3b rgb = stage(kRoom, {kLeft});

  Pipeline blur(fed(kCpu.segment() + " ! " + pose_on(kCpu) + " ! " + kCpu.composite()));
  for (int i = 0; i < 3; ++i) show(blur, rgb);
  const Frame out = show(blur, rgb);
  EXPECT_GT(placed_mask(out)(face_in(kLeft)), 0.9);
  EXPECT_LT(crop_on(out).width, 480);
  EXPECT_EQ(poses_of(out).size(), 1U);
  ASSERT_EQ(blur.messages(GST_MESSAGE_WARNING).size(), 1U);
  EXPECT_THAT(blur.messages(GST_MESSAGE_WARNING)[0].text, names_the_cure);

  for (const std::string& chain : {kCpu.segment() + " ! " + hiding(), std::string(kDetect)}) {
    Pipeline pipeline(fed(chain));
    pipeline.push(frame_of(encode(rgb, "RGB")));
    EXPECT_THAT(pipeline.error().text, names_the_cure) << chain;
  }
}

TEST_F(Hiding, TheCheckerReportsADetectedPersonWhoHasNoMask) {
  const auto warnings = [](const std::string& chain, const cv::Mat1f& own_mask = {}) {
    Pipeline pipeline(fed(kDetect + chain + " ! cameocheck checks=mask-empty"));
    Frame frame = at(0, frame_of(encode(stage(kRoom, {kLeft, kRight}), "RGB")));
    pipeline.process(own_mask.empty() ? std::move(frame) : with_mask(std::move(frame), own_mask));
    return pipeline.messages(GST_MESSAGE_WARNING);
  };
  EXPECT_THAT(warnings("", box_mask(kRoom, kLeft)).at(0).text,
              AllOf(HasSubstr("mask-empty"), HasSubstr("was detected")));
  EXPECT_TRUE(warnings("", box_mask(kRoom, kLeft | kRight)).empty());
  for (const std::string& chain :
       {std::string(), "! " + kCpu.segment(), "! " + kCpu.segment("people=main")}) {
    EXPECT_TRUE(warnings(chain).empty()) << chain;
  }
}

}  // namespace
}  // namespace cameo::test
