// cameocheck on masks and poses.
#include <gmock/gmock.h>

#include <deque>
#include <opencv2/imgproc.hpp>

#include "tests/elements/check/rig.h"
#include "tests/elements/support/poses.h"

namespace cameo::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Frame plain(int number) {
  return at(thirtieths(number), frame_of(flat("RGB", {16, 16}, cv::Scalar::all(99 + number))));
}

Frame with_person(Frame frame, float GstCameoLandmark::*field = &GstCameoLandmark::x,
                  float value = 0.5F) {
  std::array<GstCameoLandmark, kLandmarks> landmarks{};
  landmarks[7].*field = value;
  gst_cameo_pose_meta_add_pose(gst_buffer_add_cameo_pose_meta(frame.buffer.get(), 16, 16), 4, 0.9F,
                               landmarks.data());
  return frame;
}

// Gives each frame that enters the checker the metadata of the frame `frames` before it.
void delay(Pipeline& pipeline, GType api, size_t frames) {
  const auto held = std::make_shared<std::deque<Owned<GstBuffer>>>();
  pipeline.watch("check", "sink", GST_PAD_PROBE_TYPE_BUFFER, [=](GstPadProbeInfo* info) {
    GstBuffer* buffer = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    GST_PAD_PROBE_INFO_DATA(info) = buffer;
    held->emplace_back(gst_buffer_copy(buffer));
    if (held->size() <= frames) return;
    gst_buffer_remove_meta(buffer, gst_buffer_get_meta(buffer, api));
    GstMeta* old = gst_buffer_get_meta(held->front().get(), api);
    GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
    old->info->transform_func(buffer, old, held->front().get(), _gst_meta_transform_copy, &whole);
    held->pop_front();
  });
}

class Results : public CheckTest {
 protected:
  static std::string results_checker() {
    return checker("checks=results " + backend().properties());
  }
};
CAMEO_ON_EVERY_BACKEND(Results);

TEST_P(Results, MasksWithValuesThatAreNoAlphas) {
  for (const float value : {NAN, INFINITY, -INFINITY, 1.01F, -0.01F}) {
    Rig rig(results_checker());
    cv::Mat1f mask = box_mask({256, 144}, {9, 9, 99, 99});
    rig.video().push(with_mask(plain(0), mask));
    mask(143, 255) = value;
    rig.video().push(with_mask(with_mask(plain(1), uniform_mask(1)), mask));
    const Lines found = rig.findings();
    ASSERT_THAT(outline(found), ElementsAre("mask-invalid@1")) << value;
    EXPECT_EQ(found[0][std::isfinite(value) ? "out-of-range" : "not-finite"], 1);
  }
}

TEST_P(Results, AnAllZeroMaskIsWrongOnlyUnderAPerson) {
  Rig rig(results_checker());
  rig.video().push(with_mask(plain(0), uniform_mask(0)));
  rig.video().push(with_person(with_mask(plain(1), box_mask({256, 256}, {255, 255, 1, 1}))));
  rig.video().push(with_person(plain(2)));
  rig.video().push(with_person(with_mask(plain(3), cv::Mat1f(256, 256, 0.0F))));
  EXPECT_THAT(outline(rig.findings()), ElementsAre("mask-empty@3"));
}

TEST(Landmarks, ThatAreImpossible) {
  using Point = GstCameoLandmark;
  for (const auto& [field, value] : {std::pair{&Point::x, NAN},
                                     {&Point::y, 100.0F},
                                     {&Point::z, -INFINITY},
                                     {&Point::visibility, 1.5F},
                                     {&Point::presence, -1.0F},
                                     {&Point::world_y, 50.0F}}) {
    Rig rig(checker());
    rig.video().push(with_person(plain(0), &Point::y, 3));  // Feet below a close-up.
    rig.video().push(with_person(plain(1), field, value));
    const Lines found = rig.findings();
    ASSERT_THAT(outline(found), ElementsAre("pose-invalid@1")) << value;
    EXPECT_THAT(found[0]["message"].get<std::string>(), HasSubstr("landmark 7"));
  }
}

TEST(Lag, OfAnApplicationsMasksAndPoses) {
  for (const GType api : {GST_CAMEO_MASK_META_API_TYPE, GST_CAMEO_POSE_META_API_TYPE}) {
    Rig rig(checker());
    delay(rig.pipeline, api, 2);
    for (int i = 0; i < 6; ++i) rig.video().push(with_person(with_mask(plain(i), uniform_mask(1))));
    const Lines found = rig.findings();
    ASSERT_THAT(outline(found), ElementsAre("mask-lag@2"));
    EXPECT_EQ(found[0]["frames"], 2);
  }
}

class Masks : public CheckTest {
 protected:
  void SetUp() override {
    CAMEO_NEED_MODELS_AND_ASTRONAUT();
    CheckTest::SetUp();
  }

  // She moves from frame to frame.
  static void push(Rig& rig, int frames) {
    const cv::Mat3b picture = astronaut({256, 256});
    for (int i = 0; i < frames; ++i) {
      rig.video().push(at(thirtieths(i),
                          frame_of(encode(picture(cv::Rect(2 * i, 0, 224, 126)).clone(), "NV12"))));
    }
  }

  // The third frame's mask is edited where it lies, as a faulty GPU would leave it.
  static Json finding_after(const std::function<void(cv::Mat1f&)>& edit) {
    Rig rig(backend().segment("smoothing=0 zoom=false") + " ! " + backend().composite() + " ! " +
            checker("checks=results verify-interval=2"));
    rig.pipeline.watch("segment", "src", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* info) {
      GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
      if (GST_BUFFER_PTS(buffer) != thirtieths(2)) return;
      const float* alphas =
          gst_cameo_mask_meta_map(gst_buffer_get_cameo_mask_meta(buffer, 0), nullptr);
      cv::Mat1f mask(144, 256, const_cast<float*>(alphas));
      edit(mask);
    });
    push(rig, 3);
    const Lines found = rig.findings();
    EXPECT_EQ(found.size(), 1);
    EXPECT_EQ(found.at(0)["frame"], 2);
    const std::string device = rig.pipeline.stats("segment").text("device");
    EXPECT_EQ(found.at(0)["device"], device);
    EXPECT_NE(found.at(0)["driver"].get<std::string>().empty(), backend().is_vulkan());
    EXPECT_THAT(found.at(0)["message"].get<std::string>(), HasSubstr(device));
    return found.at(0);
  }
};
CAMEO_ON_EVERY_BACKEND(Masks);

TEST_P(Masks, ThatAreOneAndThreeFramesLate) {
  for (const int frames : {1, 3}) {
    Rig rig(backend().segment() + " ! " + checker("checks=results"));
    delay(rig.pipeline, GST_CAMEO_MASK_META_API_TYPE, frames);
    push(rig, frames + 2);
    const Lines found = rig.findings();
    ASSERT_THAT(outline(found), ElementsAre("mask-lag@" + std::to_string(frames)));
    EXPECT_EQ(found[0]["frames"], frames);
  }
}

TEST_P(Masks, AreNotLateForBeingReusedOrRetimed) {
  Rig rig(backend().segment("interval=3") + " ! videorate ! video/x-raw,framerate=50/1 ! " +
          checker("checks=results+timing"));
  push(rig, 7);
  EXPECT_THAT(rig.findings(), IsEmpty());
  EXPECT_GT(rig.pipeline.stats("check").count("frames"), 9);
}

TEST_P(Masks, ThatAreShiftedAreMeasured) {
  for (const cv::Point2d& shift : {cv::Point2d(0, 1), cv::Point2d(-2.5, 0.25)}) {
    const Json found = finding_after([&](cv::Mat1f& mask) {
      cv::warpAffine(mask.clone(), mask, cv::Matx23d(1, 0, shift.x, 0, 1, shift.y), mask.size(),
                     cv::INTER_LINEAR, cv::BORDER_REPLICATE);
    });
    ASSERT_EQ(found["kind"], "mask-offset");
    EXPECT_NEAR(found["dx"], shift.x, 0.05);
    EXPECT_NEAR(found["dy"], shift.y, 0.05);
  }
}

TEST_P(Masks, ThatAreWrongOnEveryEighthRowDoNotMatch) {
  const Json found = finding_after([](cv::Mat1f& mask) {
    for (int y = 8; y < mask.rows; y += 8) mask.row(y - 1).copyTo(mask.row(y));
  });
  ASSERT_EQ(found["kind"], "mask-mismatch");
  EXPECT_EQ(found["first-row"].get<int>() % 8, 0);
}

TEST_P(Masks, MatchTheCpusAfterZoomSmoothingAndTheCompositor) {
  Rig rig(backend().segment("zoom=true smoothing=0.7") + " ! queue ! " + backend().composite() +
          " ! " + checker("checks=results verify-interval=3"));
  push(rig, 7);
  EXPECT_THAT(rig.findings(), IsEmpty());
  EXPECT_EQ(rig.pipeline.stats("check").count("masks-verified"), 3);
}

TEST(Verifying, WarnsIfThereIsNothingToVerify) {
  Rig rig(checker("checks=results verify-interval=1"));
  for (int i = 0; i < 100; ++i) rig.video().tick(thirtieths(i));
  EXPECT_THAT(rig.findings(), IsEmpty());
  const std::vector<Message> warnings = rig.pipeline.messages(GST_MESSAGE_WARNING);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_THAT(warnings[0].text, HasSubstr("cameosegment"));
}

}  // namespace
}  // namespace cameo::test
