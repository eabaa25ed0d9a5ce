// The two elements as citizens of a pipeline: layouts, time, events, queries and states.
#include <gst/app/app.h>

#include <algorithm>
#include <atomic>
#include <opencv2/imgproc.hpp>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"

namespace cameo::test {
namespace {

Picture person(const std::string& format = "NV12", cv::Size size = {160, 120}) {
  return encode(astronaut(size), format);
}

// Whether her face is untouched and the wall above her shoulder is not.
testing::AssertionResult hides_only_the_background(const Picture& out, const Picture& in) {
  const auto change_in = [&](const cv::Rect& box) {
    cv::Mat1f where;
    cv::resize(box_mask({512, 512}, box), where, in.size(), 0, 0, cv::INTER_NEAREST);
    return difference(out, in, where > 0);
  };
  const int face = change_in({206, 110, 40, 40});
  const int wall = change_in({380, 10, 120, 120});
  return testing::AssertionResult(face == 0 && wall > 10)
         << "the face changed by " << face << " and the wall by " << wall;
}

using Streaming = BackendTestWithModels;
CAMEO_ON_EVERY_BACKEND(Streaming);

TEST_P(Streaming, FollowsChangesOfSizeAndFormat) {
  Pipeline pipeline(fed(backend().chain("blur-sigma=30")));
  const std::vector<Picture> pictures{person("NV12", {321, 241}), person("NV12", {640, 360}),
                                      person("I420", {241, 427}), person("YUY2", {321, 241}),
                                      person("BGR", {321, 241}),  person("NV12", {321, 241})};
  // All at once, so that new caps arrive while older frames are still under way.
  for (const Picture& picture : pictures) pipeline.push(frame_of(picture));
  pipeline.end();
  const std::vector<Frame> frames = pipeline.drain();
  ASSERT_EQ(frames.size(), pictures.size());
  for (size_t i = 0; i < frames.size(); ++i) {
    EXPECT_TRUE(hides_only_the_background(picture_of(frames[i]), pictures[i])) << "frame " << i;
    EXPECT_EQ(frames[i].buffer->pts, GST_CLOCK_TIME_NONE);
  }
  EXPECT_EQ(difference(picture_of(frames.front()), picture_of(frames.back())), 0);
  EXPECT_TRUE(pipeline.messages(GST_MESSAGE_WARNING).empty());
}

TEST_P(Streaming, TakesTheSmallestAndThinnestFrames) {
  Pipeline pipeline(fed(backend().segment("model=landscape") + " ! " + backend().composite()));
  const std::vector<std::pair<std::string, cv::Size>> cases{
      {"NV12", {1, 1}}, {"I420", {1, 1}},    {"YUY2", {1, 1}},   {"RGB", {1, 1}},
      {"UYVY", {3, 2}}, {"NV12", {8192, 1}}, {"BGRA", {1, 8192}}};
  for (const auto& [format, size] : cases) {
    const Picture picture = flat(format, size, {200, 60, 130, 9});
    EXPECT_EQ(difference(picture_of(pipeline.process(frame_of(picture))), picture), 0)
        << format << size;
  }
}

TEST_P(Streaming, ReadsPaddedPlanesAndRepacksThemForASinkThatCannot) {
  Pipeline pipeline(fed(backend().segment("model=landscape") + " ! " + backend().composite()));
  for (const char* format : {"NV12", "I420", "UYVY", "RGB"}) {
    const Picture picture = person(format, {161, 121});
    const Picture expected = picture_of(pipeline.process(frame_of(picture)));
    for (const bool memory_per_plane : {false, true}) {
      const Frame out =
          pipeline.process(padded_frame_of(picture, memory_per_plane ? 64 : 13, memory_per_plane));
      const std::vector<uint8_t> bytes = bytes_of(out);
      ASSERT_EQ(bytes.size(), info_of(out).size) << format;
      const Frame bare{Owned<GstCaps>(gst_caps_ref(out.caps.get())),
                       Owned<GstBuffer>(gst_buffer_new_memdup(bytes.data(), bytes.size()))};
      EXPECT_EQ(difference(picture_of(bare), expected), 0) << format << ", " << memory_per_plane;
      EXPECT_EQ(difference(picture_of(out), expected), 0) << format << ", " << memory_per_plane;
    }
  }
}

TEST_P(Streaming, DescribesItsLayoutToASinkThatReadsVideoMeta) {
  Pipeline pipeline(fed(backend().composite("mode=color")));
  pipeline.accept_meta(GST_VIDEO_META_API_TYPE);
  for (const std::string& format : all_formats()) {
    const Picture picture = noise(format, {33, 17});
    const Frame out = pipeline.process(with_mask(padded_frame_of(picture, 13), uniform_mask(1)));
    EXPECT_EQ(difference(picture_of(out), picture), 0) << format;
  }
}

TEST_P(Streaming, LeavesTheOtherBranchOfATeeUntouched) {
  Pipeline pipeline(fed("tee name=tee ! queue ! " + backend().chain("mode=color")) +
                    " tee. ! queue ! appsink name=other sync=false");
  const Picture picture = person();
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(
        hides_only_the_background(picture_of(pipeline.process(frame_of(picture))), picture));
  }
  pipeline.end();
  const std::vector<Frame> others = pipeline.drain("other");
  ASSERT_EQ(others.size(), 2U);
  for (const Frame& other : others) {
    EXPECT_EQ(difference(picture_of(other), picture), 0);
    EXPECT_EQ(gst_buffer_get_cameo_mask_meta(other.buffer.get(), 0), nullptr);
  }
}

TEST_P(Streaming, StartsAndStopsRepeatedly) {
  const Picture picture = person();
  Pipeline pipeline(fed(backend().chain("mode=color")));
  const Picture expected = picture_of(pipeline.process(frame_of(picture)));
  EXPECT_TRUE(hides_only_the_background(expected, picture));
  for (const GstState state : {GST_STATE_READY, GST_STATE_NULL}) {
    // Once with frames under way, and once before any.
    for (int i = 0; i < 3; ++i) pipeline.push(frame_of(picture));
    pipeline.stop(state);
    pipeline.play();
    pipeline.stop(state);
    EXPECT_EQ(difference(picture_of(pipeline.process(frame_of(picture))), expected), 0);
    EXPECT_EQ(pipeline.stats("segment").count("frames"), 1U);
    EXPECT_EQ(pipeline.stats("composite").count("frames"), 1U);
  }
  EXPECT_TRUE(pipeline.messages(GST_MESSAGE_ERROR).empty());
}

TEST_P(Streaming, Seeks) {
  Pipeline pipeline(
      "videotestsrc num-buffers=100 ! video/x-raw,width=64,height=48,framerate=10/1 ! " +
      backend().chain() + " ! " + kSink + " max-buffers=1");
  ASSERT_TRUE(pipeline.pull());
  gint64 duration = 0;
  EXPECT_TRUE(gst_element_query_duration(pipeline.get(), GST_FORMAT_TIME, &duration));
  EXPECT_EQ(duration, 10 * GST_SECOND);

  const auto times_between = [&](gint64 start_ms, gint64 stop_ms) {
    pipeline.settle();
    EXPECT_TRUE(gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                 GST_SEEK_TYPE_SET, start_ms * GST_MSECOND, GST_SEEK_TYPE_SET,
                                 stop_ms * GST_MSECOND));
    std::vector<guint64> times;
    for (const Frame& frame : pipeline.drain()) times.push_back(frame.buffer->pts / GST_MSECOND);
    return times;
  };
  // Forward in mid-stream, and then back from the end of the stream.
  EXPECT_EQ(times_between(5000, 5250), (std::vector<guint64>{5000, 5100, 5200}));
  EXPECT_EQ(times_between(1000, 1150), (std::vector<guint64>{1000, 1100}));
  EXPECT_TRUE(pipeline.messages(GST_MESSAGE_WARNING).empty());
}

class StreamingOnCpu : public testing::Test {
  void SetUp() override { CAMEO_NEED_MODELS_AND_ASTRONAUT(); }
};

TEST_F(StreamingOnCpu, TakesTheLargestFrame) {
  Picture picture = person("NV12", {512, 512});
  for (cv::Mat1b& component : picture.components) cv::resize(component, component, {}, 16, 16);
  const Picture out = picture_of(process(kCpu.chain(), frame_of(picture)));
  ASSERT_EQ(out.size(), cv::Size(8192, 8192));
  const auto change_in = [&](const cv::Rect& box) {
    return cv::norm(out.components[0](box), picture.components[0](box), cv::NORM_INF);
  };
  EXPECT_EQ(change_in({3296, 1760, 640, 640}), 0);
  EXPECT_GT(change_in({6080, 160, 1920, 1920}), 10);
}

TEST_F(StreamingOnCpu, SeesACroppedPictureWhereTheSinkOffersToCrop) {
  const Picture picture = person("I420", {320, 240});
  const std::string chain = "videocrop left=32 top=16 right=64 ! " + kCpu.chain();
  Pipeline pipeline(fed(chain));
  pipeline.accept_meta(GST_VIDEO_META_API_TYPE);
  pipeline.accept_meta(GST_VIDEO_CROP_META_API_TYPE);
  const Frame out = pipeline.process(frame_of(picture));
  EXPECT_EQ(gst_buffer_get_video_crop_meta(out.buffer.get()), nullptr);
  EXPECT_EQ(difference(picture_of(out), picture_of(process(chain, frame_of(picture)))), 0);
}

// Writes down the buffers and events that pass a pad, without the pixels.
void record(Pipeline& pipeline, const char* element, const char* pad, std::string& log) {
  pipeline.watch(element, pad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, [&log](GstPadProbeInfo* info) {
    testing::Message line;
    if (GST_IS_BUFFER(info->data)) {
      const GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
      line << "buffer " << buffer->pts << ' ' << buffer->dts << ' ' << buffer->duration << ' '
           << buffer->offset << ' ' << buffer->offset_end << ", flags "
           << (GST_BUFFER_FLAGS(buffer) & ~GST_BUFFER_FLAG_TAG_MEMORY);
    } else {
      GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
      line << GST_EVENT_TYPE_NAME(event);
      if (const GstStructure* structure = gst_event_get_structure(event)) {
        line << ' ' << take_string(gst_structure_to_string(structure));
      }
    }
    log += line.GetString() + '\n';
  });
}

TEST_F(StreamingOnCpu, PassesTimestampsFlagsAndEventsUnchanged) {
  std::string sent;
  std::string received;
  Pipeline pipeline(fed(kCpu.chain()));
  pipeline.set("in", "handle-segment-change", "true");
  record(pipeline, "in", "src", sent);
  record(pipeline, "out", "sink", received);
  pipeline.play();

  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = segment.position = 5 * GST_SECOND;
  segment.time = 2 * GST_SECOND;
  segment.base = GST_SECOND;
  segment.rate = 2;
  guint64 offset = 40;
  const auto push = [&](GstClockTime pts, guint flags) {
    const Frame frame = at(pts, frame_of(person()));
    frame.buffer->dts = pts;
    frame.buffer->offset = offset++;
    frame.buffer->offset_end = offset;
    GST_BUFFER_FLAG_SET(frame.buffer.get(), flags);
    const Owned<GstSample> sample(
        gst_sample_new(frame.buffer.get(), frame.caps.get(), &segment, nullptr));
    gst_app_src_push_sample(GST_APP_SRC(pipeline.element("in")), sample.get());
  };
  const auto send = [&](GstEvent* event) {
    EXPECT_TRUE(gst_element_send_event(pipeline.element("in"), event));
  };

  push(5 * GST_SECOND + 7, 0);
  send(gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "A title", nullptr)));
  push(6 * GST_SECOND, GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_DROPPABLE);
  send(gst_event_new_gap(7 * GST_SECOND, GST_SECOND));
  push(9 * GST_SECOND, GST_BUFFER_FLAG_DISCONT);
  send(gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty("mine")));
  push(8 * GST_SECOND, 0);
  push(8 * GST_SECOND, GST_BUFFER_FLAG_GAP);
  push(GST_CLOCK_TIME_NONE, 0);
  segment.start = segment.position = 0;
  segment.base = 20 * GST_SECOND;
  push(GST_SECOND, 0);
  pipeline.end();

  EXPECT_EQ(pipeline.drain().size(), 7U);
  pipeline.stop();
  EXPECT_GE(std::count(sent.begin(), sent.end(), '\n'), 15);
  EXPECT_EQ(received, sent);
}

TEST_P(Streaming, PassesOtherMetadata) {
  Frame frame = frame_of(person());
  GstBuffer* buffer = frame.buffer.get();
  const Owned<GstCaps> clock(gst_caps_new_empty_simple("timestamp/x-ntp"));
  gst_buffer_add_reference_timestamp_meta(buffer, clock.get(), 1234, 5);
  gst_buffer_add_video_time_code_meta_full(buffer, 30, 1, nullptr, GST_VIDEO_TIME_CODE_FLAGS_NONE,
                                           1, 2, 3, 4, 0);
  gst_buffer_add_video_region_of_interest_meta(buffer, "face", 10, 20, 30, 40);

  const Frame out = process(backend().chain(), std::move(frame));
  buffer = out.buffer.get();
  const auto* stamp = gst_buffer_get_reference_timestamp_meta(buffer, clock.get());
  const auto* code = gst_buffer_get_video_time_code_meta(buffer);
  const auto* region = gst_buffer_get_video_region_of_interest_meta(buffer);
  ASSERT_TRUE(stamp != nullptr && code != nullptr && region != nullptr);
  EXPECT_EQ(stamp->timestamp, 1234U);
  EXPECT_EQ(take_string(gst_video_time_code_to_string(&code->tc)), "01:02:03:04");
  EXPECT_EQ(region->y, 20U);
  EXPECT_EQ(gst_buffer_get_n_meta(buffer, GST_CAMEO_MASK_META_API_TYPE), 1U);
}

TEST_F(StreamingOnCpu, AddsNoLatencyToALiveSource) {
  Pipeline pipeline(fed(kCpu.chain()));
  pipeline.set("in", "is-live", "true");
  pipeline.set("in", "min-latency", "7000000");
  pipeline.set("in", "max-latency", "90000000");
  // A frame comes out without waiting for the next one, or for the clock to reach it.
  const GstClockTime tomorrow = 24 * 3600 * GST_SECOND;
  EXPECT_EQ(pipeline.process(at(tomorrow, frame_of(person()))).buffer->pts, tomorrow);

  const Owned<GstQuery> query(gst_query_new_latency());
  ASSERT_TRUE(gst_pad_query(pipeline.pad("composite", "src").get(), query.get()));
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query.get(), &live, &least, &most);
  EXPECT_TRUE(live);
  EXPECT_EQ(least, 7 * GST_MSECOND);
  EXPECT_GE(most, 90 * GST_MSECOND);
}

TEST_F(StreamingOnCpu, InventsNoFramesWhileALiveSourceIsLate) {
  Pipeline pipeline(fed(kCpu.chain()));
  pipeline.set("in", "is-live", "true");
  // The clock passes these times long before the frames are ready.
  for (GstClockTime pts = 0; pts < 3; ++pts) {
    EXPECT_EQ(pipeline.process(at(pts, frame_of(person()))).buffer->pts, pts);
  }
  pipeline.end();
  EXPECT_TRUE(pipeline.drain().empty());
}

TEST_F(StreamingOnCpu, DropsLateFramesAndSaysSoUnlessQosIsOff) {
  for (const std::string element : {"cameosegment", "cameocomposite"}) {
    for (const bool qos : {true, false}) {
      SCOPED_TRACE(element + (qos ? "" : " qos=false"));
      Pipeline pipeline(fed(element + " name=tested backend=cpu" + (qos ? "" : " qos=false")));
      int reports_upstream = 0;
      pipeline.watch("in", "src", GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, [&](GstPadProbeInfo* info) {
        if (GST_EVENT_TYPE(info->data) == GST_EVENT_QOS) ++reports_upstream;
      });
      const auto frame = [](GstClockTime pts) {
        return with_mask(at(pts, frame_of(person())), uniform_mask(1));
      };
      pipeline.process(frame(0));
      gst_pad_push_event(pipeline.pad("out", "sink").get(),
                         gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
      for (const GstClockTime ms : {100, 200, 60000}) pipeline.push(frame(ms * GST_MSECOND));
      pipeline.end();

      const std::vector<Frame> frames = pipeline.drain();
      ASSERT_EQ(frames.size(), qos ? 1U : 3U);
      EXPECT_EQ(frames.back().buffer->pts, 60 * GST_SECOND);
      EXPECT_EQ(GST_BUFFER_IS_DISCONT(frames.back().buffer.get()), qos);
      EXPECT_EQ(reports_upstream, 1);
      const std::vector<Message> messages = pipeline.messages(GST_MESSAGE_QOS);
      EXPECT_EQ(messages.size(), qos ? 2U : 0U);
      for (const Message& message : messages) EXPECT_EQ(message.source, "tested");
    }
  }
}

TEST_F(StreamingOnCpu, ForgetsLatenessAtAFlush) {
  Pipeline pipeline(fed(kCpu.chain()));
  pipeline.process(at(0, frame_of(person())));
  gst_pad_push_event(pipeline.pad("out", "sink").get(),
                     gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 10 * GST_SECOND, 0));
  pipeline.settle();
  gst_element_send_event(pipeline.element("in"), gst_event_new_flush_start());
  gst_element_send_event(pipeline.element("in"), gst_event_new_flush_stop(TRUE));
  pipeline.push(at(GST_SECOND, frame_of(person())));
  pipeline.end();
  EXPECT_EQ(pipeline.drain().size(), 1U);
}

TEST_F(StreamingOnCpu, KeepsEachSegmentUnderAPadOffset) {
  const std::string part =
      " videotestsrc num-buffers=2 ! video/x-raw,format=NV12,framerate=10/1 ! parts.";
  Pipeline pipeline("concat name=parts ! " + kCpu.composite() + " ! " + kSink + part + part);
  gst_pad_set_offset(pipeline.pad("composite", "src").get(), GST_SECOND);
  GstSegment segment;
  std::vector<GstClockTime> milliseconds;
  pipeline.watch("out", "sink", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, [&](GstPadProbeInfo* info) {
    if (GST_IS_BUFFER(info->data)) {
      const GstClockTime pts = GST_BUFFER_PTS(info->data);
      milliseconds.push_back(gst_segment_to_running_time(&segment, GST_FORMAT_TIME, pts) /
                             GST_MSECOND);
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT) {
      gst_event_copy_segment(GST_EVENT(info->data), &segment);
    }
  });
  pipeline.drain();
  EXPECT_EQ(milliseconds, (std::vector<GstClockTime>{1000, 1100, 1200, 1300}));
}

TEST_F(StreamingOnCpu, GoesOnAfterItsOutputWasUnlinked) {
  Pipeline pipeline(fed("tee allow-not-linked=true ! " + kCpu.composite()));
  pipeline.process(frame_of(person()));
  const auto source = pipeline.pad("composite", "src");
  const auto sink = pipeline.pad("out", "sink");
  gst_pad_unlink(source.get(), sink.get());
  // Once the second frame is pushed, the first has found no peer.
  std::atomic<int> pushed{0};
  pipeline.watch("composite", "src", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* /*info*/) {
    if (++pushed == 2) gst_pad_link(source.get(), sink.get());
  });
  for (int i = 0; i < 4; ++i) pipeline.push(at(i * GST_SECOND, frame_of(person())));
  pipeline.end();
  const std::vector<Frame> frames = pipeline.drain();
  ASSERT_EQ(frames.size(), 3U);
  EXPECT_EQ(frames.back().buffer->pts, 3 * GST_SECOND);
}

TEST_F(StreamingOnCpu, ReportsAnUnlinkedOutputAfterTheOnlyFrame) {
  Pipeline pipeline("videotestsrc num-buffers=1 ! " + kCpu.composite() + " " + kSink);
  EXPECT_NE(pipeline.error().details.find("not-linked"), std::string::npos);
}

TEST_F(StreamingOnCpu, RefusesAnAllocationQueryAfterStopping) {
  for (const std::string name : {"cameoimport", "cameosegment", "cameocomposite", "cameoexport"}) {
    Pipeline pipeline(fed(name + " name=subject"));
    const Frame frame = pipeline.process(frame_of(person()));
    pipeline.stop(GST_STATE_READY);
    const Owned<GstQuery> query(gst_query_new_allocation(frame.caps.get(), TRUE));
    EXPECT_FALSE(gst_pad_query(pipeline.pad("subject", "sink").get(), query.get())) << name;
  }
}

TEST_F(StreamingOnCpu, EndsAStreamThatHasNoFrames) {
  Pipeline pipeline(fed(kCpu.chain()));
  pipeline.end();
  EXPECT_TRUE(pipeline.drain().empty());
}

}  // namespace
}  // namespace cameo::test
