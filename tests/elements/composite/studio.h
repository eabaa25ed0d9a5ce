// Numbered frames, and a source that feeds one of cameocomposite's request pads step by step.
#pragma once

#include <gmock/gmock.h>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"

// For what the element adds to the kernels. SwiftShader is slow to compile them for each pipeline.
#define CAMEO_ON_CPU_AND_VULKAN(suite)                               \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(kCpu, kMainGpu), \
                           testing::PrintToStringParamName())

namespace cameo::test {

inline const cv::Size kTiny{32, 18};
// No load on the machine can then pass for a stall.
inline constexpr const char* kPatient = " stall-timeout=500000 ";
inline constexpr const char* kKeySink =
    " composite.key ! queue ! appsink name=key sync=false enable-last-sample=false";

// A flat gray that is frame `index` of a stream with this rate.
inline Frame shade(int code, int index, int rate = 30, const std::string& format = "RGB") {
  Frame frame = frame_of(flat(format, kTiny, cv::Scalar::all(code)));
  frame.buffer->pts = index * GST_SECOND / rate;
  frame.buffer->duration = GST_SECOND / rate;
  return frame;
}

inline Frame nobody(int index) { return with_mask(shade(255, index), uniform_mask(0)); }

// The first component, in the middle.
inline int code_of(const Frame& frame) {
  const DeepPicture picture = deep_picture_of(frame);
  return picture.components[0](picture.size().height / 2, picture.size().width / 2);
}

inline std::vector<int> codes_of(const std::vector<Frame>& frames) {
  std::vector<int> codes;
  codes.reserve(frames.size());
  for (const Frame& frame : frames) codes.push_back(code_of(frame));
  return codes;
}

inline std::vector<std::string> warnings_of(Pipeline& pipeline) {
  std::vector<std::string> texts;
  for (const Message& each : pipeline.messages(GST_MESSAGE_WARNING)) texts.push_back(each.text);
  return texts;
}

// It pushes on the test's thread, so the element has a frame when send() returns.
class Feeder {
 public:
  // The source is live if it has a latency.
  Feeder(const Pipeline& pipeline, const char* name, GstClockTime latency = GST_CLOCK_TIME_NONE)
      : element_(pipeline.element("composite")),
        source_(GST_PAD(gst_object_ref_sink(gst_pad_new("feeder", GST_PAD_SRC)))),
        sink_(gst_element_request_pad_simple(element_, name)) {
    gst_pad_set_element_private(source_.get(), GSIZE_TO_POINTER(latency));
    gst_pad_set_query_function(source_.get(), [](GstPad* pad, GstObject*, GstQuery* query) {
      if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return gboolean{FALSE};
      const GstClockTime least = GPOINTER_TO_SIZE(gst_pad_get_element_private(pad));
      const bool live = GST_CLOCK_TIME_IS_VALID(least);
      gst_query_set_latency(query, live, live ? least : 0, GST_CLOCK_TIME_NONE);
      return gboolean{TRUE};
    });
    gst_pad_set_active(source_.get(), TRUE);
    EXPECT_EQ(gst_pad_link(source_.get(), sink_.get()), GST_PAD_LINK_OK);
  }

  GstFlowReturn send(Frame frame) {
    if (!gst_pad_has_current_caps(source_.get())) event(gst_event_new_stream_start("feeder"));
    const Owned<GstCaps> caps(gst_pad_get_current_caps(source_.get()));
    if (!caps || !gst_caps_is_equal(caps.get(), frame.caps.get())) {
      event(gst_event_new_caps(frame.caps.get()));
    }
    event(gst_event_new_segment(&segment));
    return gst_pad_push(source_.get(), frame.buffer.release());
  }
  void event(GstEvent* event) { gst_pad_push_event(source_.get(), event); }
  void unlink() { gst_pad_unlink(source_.get(), sink_.get()); }
  void release() { gst_element_release_request_pad(element_, sink_.get()); }

  GstSegment segment = [] {
    GstSegment whole;
    gst_segment_init(&whole, GST_FORMAT_TIME);
    return whole;
  }();

 private:
  GstElement* element_;
  Owned<GstPad> source_;
  Owned<GstPad> sink_;
};

}  // namespace cameo::test
