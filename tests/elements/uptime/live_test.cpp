// A live source that is faster than the elements.
#include <algorithm>

#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/poses.h"

namespace cameo::test {
namespace {

constexpr size_t kFrames = 300;
constexpr GstClockTime kPeriod = GST_SECOND / 100;
// What each frame that is worked on costs. Without QoS, the last one would be 12 s late.
constexpr GstClockTime kWork = 5 * kPeriod;

// Its parameter is the slow element.
class Overload : public testing::TestWithParam<std::string> {
  void SetUp() override {
    CAMEO_NEED_MODELS_AND_ASTRONAUT();
    CAMEO_NEED_POSE_MODELS_AND_ASTRONAUT();
  }
};
INSTANTIATE_TEST_SUITE_P(, Overload, testing::Values("segment", "pose", "composite"),
                         [](const auto& each) { return each.param; });

TEST_P(Overload, LosesWholeFramesSaysSoAndHidesTheRest) {
  const Picture picture = encode(astronaut({128, 128}), "NV12");
  const std::string finder =
      GetParam() == "pose" ? pose_on(kCpu, "model=lite mask=true") : kCpu.segment();
  Pipeline pipeline(std::string(kSource) + " is-live=true max-bytes=0 ! " + finder + " ! " +
                    kCpu.composite("mode=color color=0xff000000 on-missing-mask=error") + " ! " +
                    kSink + " sync=true qos=true");
  GstClockTime done = 0;  // The running time at which the work so far would end.
  GstClockTimeDiff latest = 0;
  pipeline.watch(GetParam().c_str(), "src", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* info) {
    g_usleep(kWork / GST_USECOND);
    // By the work alone, so that a busy machine, which only loses more frames, does not count.
    const GstClockTime pts = GST_BUFFER_PTS(info->data);
    done = std::max(done, pts) + kWork;
    latest = std::max(latest, GST_CLOCK_DIFF(pts, done));
  });
  for (size_t i = 0; i < kFrames; ++i) {
    Frame frame = at(i * kPeriod, frame_of(picture));
    frame.buffer->duration = kPeriod;
    pipeline.push(std::move(frame));
  }
  pipeline.end();
  const std::vector<Frame> frames = pipeline.drain();
  pipeline.stop();

  ASSERT_FALSE(frames.empty());
  EXPECT_LT(frames.size(), kFrames / 2);
  EXPECT_LT(latest, 12 * static_cast<GstClockTimeDiff>(kWork));
  const std::vector<Message> said = pipeline.messages(GST_MESSAGE_QOS);
  EXPECT_EQ(frames.size() + said.size(), kFrames);
  for (const Frame& frame : frames) {
    const cv::Mat1b luma = picture_of(frame).components[0];
    EXPECT_EQ(cv::norm(luma(cv::Rect(100, 4, 24, 24)), cv::NORM_INF), 16) << "the wall";
    EXPECT_GT(cv::mean(luma(cv::Rect(52, 28, 8, 8)))[0], 100) << "the face";
  }
}

}  // namespace
}  // namespace cameo::test
