// While the compositor is bypassed, models run only for results that somebody else reads.
#include <gmock/gmock.h>
#include <gst/controller/controller.h>

#include <future>

#include "tests/elements/detect/objects.h"

namespace cameo::test {
namespace {

using Bypass = Detecting;
using Frames = std::array<guint64, 3>;

std::string all_three(const std::string& pose = "") {
  return std::string(kDetect) + " ! " + kCpu.segment() + " ! " +
         pose_on(kCpu, "model=lite " + pose) + " ! ";
}

void run(Pipeline& pipeline) {
  pipeline.play();
  const Owned<GstBus> bus(gst_element_get_bus(pipeline.get()));
  GstMessage* end = gst_bus_timed_pop_filtered(
      bus.get(), 120 * GST_SECOND,
      static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING));
  ASSERT_NE(end, nullptr);
  EXPECT_EQ(GST_MESSAGE_TYPE(end), GST_MESSAGE_EOS);
  gst_message_unref(end);
}

// Returns how many of three frames the detector, the segmenter and the pose tracker have worked on.
Frames worked_on(const std::string& chain) {
  Pipeline pipeline("videotestsrc num-buffers=3 ! " + chain);
  run(pipeline);
  return {pipeline.stats("detect").count("frames"), pipeline.stats("segment").count("frames"),
          pipeline.stats("pose").count("frames")};
}

TEST_F(Bypass, StopsOnlyTheModelsThatNobodyNeeds) {
  const std::string bypassed = kCpu.composite("bypass=true") + " ! ";
  EXPECT_EQ(worked_on(all_three() + "queue ! " + bypassed + "fakesink"), Frames({0, 0, 0}));
  EXPECT_EQ(worked_on(all_three() + kCpu.composite() + " ! fakesink"), Frames({3, 3, 3}));
  EXPECT_EQ(worked_on(all_three() + "fakesink"), Frames({3, 3, 3}));
  EXPECT_EQ(worked_on(all_three("location=/dev/null") + bypassed + "fakesink"), Frames({3, 0, 3}));
  EXPECT_EQ(worked_on(all_three() + bypassed + "cameooverlay backend=cpu ! fakesink"),
            Frames({3, 0, 3}));
  EXPECT_EQ(worked_on(all_three() + bypassed + "cameocheck checks=gap ! fakesink"),
            Frames({3, 3, 3}));
  const std::string branch =
      all_three() + "tee name=t ! queue ! " + bypassed + "fakesink t. ! queue ! ";
  EXPECT_EQ(worked_on(branch + "fakesink"), Frames({0, 0, 0}));
  EXPECT_EQ(worked_on(branch + "cameocomposite backend=cpu ! fakesink"), Frames({3, 3, 0}));
  EXPECT_EQ(worked_on(branch + "appsink sync=false wait-on-eos=false"), Frames({3, 3, 3}));
}

// Feeds frames to a chain that ends in a sink which reads no results.
class OnAir {
 public:
  explicit OnAir(const std::string& between)
      : pipeline(std::string(kSource) + " ! " + kCpu.segment() + " ! " + between + " ! " +
                 hiding("bypass=true on-missing-mask=error") + " ! fakesink name=end") {
    pipeline.watch("end", "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPadProbeInfo* info) {
      result_.set_value(
          hidden({Owned<GstCaps>(gst_pad_get_current_caps(pipeline.pad("end", "sink").get())),
                  Owned<GstBuffer>(gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info)))}));
    });
  }

  // Returns whether her face is hidden, and whether the wall is.
  std::pair<bool, bool> next() {
    const cv::Rect place{20, 60, 300, 300};
    result_ = {};
    auto future = result_.get_future();
    pipeline.push(at(count_++ * GST_MSECOND, frame_of(encode(stage({640, 360}, {place}), "RGB"))));
    if (future.wait_for(pipeline.timeout) != std::future_status::ready)
      throw std::runtime_error("No frame came");
    const cv::Mat1b covered = future.get();
    return {covered(face_in(place)) != 0, covered(10, 630) != 0};
  }

 private:
  std::promise<cv::Mat1b> result_;
  int count_ = 0;

 public:
  Pipeline pipeline;
};

TEST_F(Bypass, EndsWithAFreshMaskOnTheNextFrame) {
  OnAir studio("identity");
  for (int i = 0; i < 2; ++i) {
    studio.pipeline.set("composite", "bypass", "true");
    EXPECT_EQ(studio.next(), std::pair(false, false));
    studio.pipeline.set("composite", "bypass", "false");
    EXPECT_EQ(studio.next(), std::pair(true, false));
  }
  EXPECT_EQ(studio.pipeline.stats("segment").count("frames"), 2U);
}

TEST_F(Bypass, HidesAFrameThatWasOnItsWayAndCallsThatNoFault) {
  OnAir studio("queue name=between");
  studio.pipeline.watch(
      "between", "src", GST_PAD_PROBE_TYPE_BUFFER,
      [&](GstPadProbeInfo* /*info*/) { studio.pipeline.set("composite", "bypass", "false"); });
  EXPECT_EQ(studio.next(), std::pair(true, true));
  EXPECT_EQ(studio.next(), std::pair(true, false));
  EXPECT_THAT(studio.pipeline.messages(GST_MESSAGE_WARNING), testing::IsEmpty());
}

TEST_F(Bypass, UnderAControllerSwitchesAtTheExactFrame) {
  OnAir studio("identity");
  const Owned<GstObject> source(GST_OBJECT(gst_interpolation_control_source_new()));
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), 0, 1);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), GST_MSECOND, 0);
  GstObject* composite = GST_OBJECT(studio.pipeline.element("composite"));
  gst_object_add_control_binding(
      composite,
      gst_direct_control_binding_new(composite, "bypass", GST_CONTROL_SOURCE(source.get())));
  EXPECT_EQ(studio.next(), std::pair(false, false));
  EXPECT_EQ(studio.next(), std::pair(true, false));
}

}  // namespace
}  // namespace cameo::test
