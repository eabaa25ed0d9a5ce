// The request pads `background` and `mask`: which of their frames meets which of the camera's.
#include <thread>

#include "tests/elements/composite/studio.h"

namespace cameo::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr GstClockTime kMs = GST_MSECOND;

// Over black, a frame without a background or a key comes out as 0, and a white one as its key.
std::string replacing(const Backend& backend = kCpu) {
  return fed(backend.composite(std::string("mode=replace color=0xff000000") + kPatient));
}
std::string keying(const std::string& more = "", const Backend& backend = kCpu) {
  return fed(backend.composite("mode=color color=0xff000000" + (kPatient + more)));
}
std::string second_source(const std::string& pad) {
  return " appsrc name=side format=time ! composite." + pad;
}
Frame key(int code, int index, int rate = 30) { return shade(code, index, rate, "GRAY8"); }

void go_live(Pipeline& pipeline) {
  pipeline.set("in", "is-live", "true");
  pipeline.set("in", "min-latency", "7000000");
}

std::vector<int> run(Pipeline& pipeline, int frames) {
  for (int i = 0; i < frames; ++i) pipeline.push(nobody(i));
  pipeline.end();
  return codes_of(pipeline.drain());
}

GstClockTime latency_of(Pipeline& pipeline) {
  const Owned<GstQuery> query(gst_query_new_latency());
  GstClockTime least = GST_CLOCK_TIME_NONE;
  if (gst_pad_query(pipeline.pad("composite", "src").get(), query.get())) {
    gst_query_parse_latency(query.get(), nullptr, &least, nullptr);
  }
  return least;
}

using SidePads = BackendTest;
CAMEO_ON_CPU_AND_VULKAN(SidePads);

TEST_P(SidePads, ABackgroundPlaysAtItsOwnRateAndHoldsItsLastFrame) {
  for (const int rate : {10, 25, 90}) {
    Pipeline pipeline(replacing(backend()) + second_source("background"));
    const int count = rate / 2;
    for (int i = 0; i < count; ++i) {
      pipeline.push(shade(10 + i, i, rate, i % 2 == 0 ? "BGRx" : "GRAY8"), "side");
    }
    pipeline.end("side");
    std::vector<int> expected(20);
    for (int i = 0; i < 20; ++i) expected[i] = 10 + std::min(i * rate / 30, count - 1);
    EXPECT_EQ(run(pipeline, 20), expected) << rate;
    EXPECT_THAT(warnings_of(pipeline), IsEmpty());
  }
}

TEST_P(SidePads, AMissingKeyFollowsThePolicy) {
  const std::pair<std::string, std::vector<int>> cases[] = {{"hide", {0, 50, 0, 70, 0}},
                                                            {"hold", {0, 50, 50, 70, 70}},
                                                            {"show", {255, 50, 255, 70, 255}}};
  for (const auto& [policy, expected] : cases) {
    Pipeline keyed(keying("on-missing-mask=" + policy, backend()) + second_source("mask"));
    keyed.push(key(50, 1), "side");
    keyed.push(key(70, 3), "side");
    keyed.end("side");
    EXPECT_EQ(run(keyed, 5), expected) << policy;
    EXPECT_THAT(warnings_of(keyed), ElementsAre(HasSubstr("mask pad")));

    Pipeline masked(keying("refine=false on-missing-mask=" + policy, backend()));
    for (int i = 0; i < 5; ++i) {
      Frame frame = shade(255, i);
      if (i % 2 == 1) frame = with_mask(std::move(frame), uniform_mask(expected[i] / 255.0F));
      EXPECT_EQ(code_of(masked.process(std::move(frame))), expected[i]) << policy << i;
    }
    EXPECT_THAT(warnings_of(masked), ElementsAre(HasSubstr("cameosegment")));
  }
}

TEST(Background, NeverHoldsUpALiveCamera) {
  const std::function<void(Feeder&)> mishaps[] = {
      [](Feeder& /*stalls*/) {},
      [](Feeder& feeder) { feeder.event(gst_event_new_eos()); },
      [](Feeder& feeder) { feeder.event(gst_event_new_flush_start()); },
      [](Feeder& feeder) {
        feeder.event(gst_event_new_flush_start());
        feeder.event(gst_event_new_flush_stop(TRUE));
      },
      &Feeder::unlink,
      &Feeder::release};
  for (const GstClockTime latency : {GST_CLOCK_TIME_NONE, 500 * kMs}) {
    for (const auto& mishap : mishaps) {
      SCOPED_TRACE(&mishap - mishaps);
      Pipeline pipeline(replacing());
      go_live(pipeline);
      Feeder feeder(pipeline, "background", latency);
      EXPECT_EQ(code_of(pipeline.process(nobody(0))), 0);
      EXPECT_EQ(latency_of(pipeline), 7 * kMs);
      feeder.send(shade(40, 1));
      EXPECT_EQ(code_of(pipeline.process(nobody(1))), 40);
      mishap(feeder);
      EXPECT_EQ(code_of(pipeline.process(nobody(2))), 40);
      pipeline.push(nobody(900));
      pipeline.end();
      EXPECT_THAT(codes_of(pipeline.drain()), ElementsAre(40));
      EXPECT_THAT(warnings_of(pipeline), IsEmpty());
    }
  }
}

TEST(Background, ThatStallsHoldsUpAFileOnlyOnce) {
  Pipeline pipeline(replacing());
  pipeline.set("composite", "stall-timeout", "20");
  Feeder feeder(pipeline, "background");
  pipeline.play();
  feeder.send(shade(40, 0));
  for (int i = 0; i < 2; ++i) EXPECT_EQ(code_of(pipeline.process(nobody(i))), 40);
  pipeline.set("composite", "stall-timeout", "500000");
  EXPECT_EQ(code_of(pipeline.process(nobody(2))), 40);
  // It catches up without waiting for the camera.
  for (int i = 1; i < 4; ++i) feeder.send(shade(40 + i, i));
  EXPECT_EQ(code_of(pipeline.process(nobody(3))), 43);
  pipeline.end();
  EXPECT_THAT(pipeline.drain(), IsEmpty());
  EXPECT_EQ(feeder.send(shade(44, 4)), GST_FLOW_EOS);
}

TEST(Background, ThatIsLiveNeitherWaitsNorIsWaitedFor) {
  Pipeline pipeline(replacing());
  Feeder feeder(pipeline, "background", 0);
  EXPECT_EQ(code_of(pipeline.process(nobody(0))), 0);
  for (int i = 1; i <= 100; ++i) ASSERT_EQ(feeder.send(shade(i, i)), GST_FLOW_OK);
  EXPECT_EQ(code_of(pipeline.process(nobody(90))), 90);
  EXPECT_EQ(code_of(pipeline.process(nobody(200))), 100);
}

TEST(Background, KeepsItsLastFrameOverADamagedOne) {
  Pipeline pipeline(replacing() + second_source("background"));
  Frame damaged = shade(50, 1);
  gst_buffer_set_size(damaged.buffer.get(), 10);
  pipeline.push(shade(40, 0), "side");
  pipeline.push(std::move(damaged), "side");
  pipeline.push(shade(60, 2), "side");
  EXPECT_THAT(run(pipeline, 3), ElementsAre(40, 40, 60));
  EXPECT_THAT(warnings_of(pipeline), ElementsAre(HasSubstr("background")));
}

TEST(Background, FromADecoderIsThereFromTheFirstFrame) {
  const std::string clip = data_path("clips/book.mkv");
  CAMEO_NEED_FILE(clip);
  const std::string decoded = " filesrc location=" + in_quotes(clip) + " ! decodebin ! ";
  Pipeline alone(decoded + kSink + " max-buffers=1");
  Pipeline pipeline(replacing() + decoded + "composite.background");
  for (int i = 0; i < 3; ++i) {
    const Frame original = alone.pull().value();
    const Picture expected = picture_of(original);
    Frame camera = frame_of(flat("I420", expected.size(), {0, 0, 0}, expected.colorimetry));
    camera = with_mask(at(i * GST_SECOND / 30, std::move(camera)), uniform_mask(0));
    const Picture out = picture_of(pipeline.process(std::move(camera)));
    EXPECT_EQ(cv::norm(out.components[0], expected.components[0], cv::NORM_INF), 0) << i;
  }
  pipeline.end();
  EXPECT_THAT(pipeline.drain(), IsEmpty());
}

TEST(OutsideKey, IsMatchedByRunningTime) {
  Pipeline pipeline(keying());
  Feeder feeder(pipeline, "mask");
  pipeline.play();
  // Before the main stream has a segment, on a timeline of its own, and a little off.
  feeder.segment.start = 10 * GST_SECOND;
  const int jitter_ms[] = {-3, 9, -9, 0};
  for (int i = 0; i < 4; ++i) {
    Frame frame = key(10 + i, 300 + i);
    frame.buffer->pts += jitter_ms[i] * GST_MSECOND;
    feeder.send(std::move(frame));
  }
  EXPECT_THAT(run(pipeline, 4), ElementsAre(10, 11, 12, 13));
  EXPECT_THAT(warnings_of(pipeline), IsEmpty());
}

TEST(OutsideKey, MayHaveAnotherRateOrAVariableOneOrNoTimestamps) {
  for (const int rate : {15, 60}) {
    Pipeline pipeline(keying() + second_source("mask"));
    for (int i = 0; i < 8; ++i) pipeline.push(key(10 + i, i, rate), "side");
    EXPECT_THAT(run(pipeline, 4), ElementsAre(10, 10 + rate / 30, 10 + rate / 15, 10 + rate / 10));
  }
  const GstClockTime none = GST_CLOCK_TIME_NONE;
  for (const auto& times :
       {std::array{0 * kMs, 10 * kMs, 15 * kMs, 200 * kMs}, std::array{none, none, none, none}}) {
    Pipeline pipeline(keying() + second_source("mask"));
    for (const GstClockTime pts : times) pipeline.push(at(pts, nobody(0)));
    for (int i = 0; i < 4; ++i) {
      pipeline.push(at(times[i], key(10 + i, 0)), "side");
      EXPECT_EQ(code_of(pipeline.pull().value()), 10 + i);
    }
  }
}

TEST(OutsideKey, ThatIsLateIsNeverUsedForAnotherFrame) {
  Pipeline pipeline(keying());
  go_live(pipeline);
  Feeder feeder(pipeline, "mask", 0);
  EXPECT_EQ(code_of(pipeline.process(nobody(0))), 0);
  feeder.send(key(10, 0));
  EXPECT_EQ(code_of(pipeline.process(nobody(1))), 0);
  feeder.send(key(11, 1));
  feeder.send(key(12, 2));
  EXPECT_EQ(code_of(pipeline.process(nobody(2))), 12);
  // Within the latency, a frame waits.
  pipeline.set("composite", "latency", "500000000000");
  EXPECT_GT(latency_of(pipeline), 500 * GST_SECOND);
  pipeline.push(nobody(3));
  feeder.send(key(13, 3));
  EXPECT_EQ(code_of(pipeline.pull().value()), 13);
  // Without the pad, the frames' own masks count again.
  feeder.release();
  EXPECT_EQ(code_of(pipeline.process(with_mask(shade(200, 4), uniform_mask(1)))), 200);
}

TEST(OutsideKey, AddsItsLatencyAndOneFrameWhetherOrNotBypassed) {
  Pipeline pipeline(keying());
  go_live(pipeline);
  pipeline.process(nobody(0));
  for (const GstClockTime latency : {2 * kMs, 80 * kMs}) {
    Feeder feeder(pipeline, "mask", latency);
    for (const char* bypass : {"true", "false"}) {
      pipeline.set("composite", "bypass", bypass);
      EXPECT_EQ(latency_of(pipeline), std::max(latency, 7 * kMs) + GST_SECOND / 30);
    }
    feeder.release();
    EXPECT_EQ(latency_of(pipeline), 7 * kMs);
  }
}

TEST(OutsideKey, ThatIsMissingCanBeAnErrorExceptInBypass) {
  for (const bool pad : {true, false}) {
    Pipeline pipeline(keying("on-missing-mask=error bypass=true") +
                      (pad ? second_source("mask") : ""));
    if (pad) pipeline.end("side");
    EXPECT_EQ(code_of(pipeline.process(shade(200, 0))), 200);
    pipeline.set("composite", "bypass", "false");
    pipeline.push(shade(200, 1));
    EXPECT_THAT(pipeline.error().text, HasSubstr(pad ? "mask pad" : "cameosegment"));
  }
}

TEST(OutsideKey, IsNotWaitedForThroughAFlushOrAStop) {
  Pipeline pipeline(keying());
  Feeder feeder(pipeline, "mask");
  pipeline.play();
  feeder.send(key(10, 0));
  for (int i = 0; i < 2; ++i) pipeline.push(nobody(i));
  EXPECT_EQ(code_of(pipeline.pull().value()), 10);
  pipeline.settle();
  gst_element_send_event(pipeline.element("in"), gst_event_new_flush_start());
  gst_element_send_event(pipeline.element("in"), gst_event_new_flush_stop(TRUE));
  feeder.send(key(15, 5));
  for (int i = 5; i < 7; ++i) pipeline.push(nobody(i));
  EXPECT_EQ(code_of(pipeline.pull().value()), 15);
  pipeline.stop();
  EXPECT_THAT(pipeline.messages(GST_MESSAGE_ERROR), IsEmpty());
}

constexpr const char* kGrayCaps = " ! video/x-raw,format=GRAY8,width=32,height=18,framerate=10/1";

TEST(RequestPads, FollowASeekFromTheirOwnSourceOrASharedOne) {
  const std::string source = std::string(" videotestsrc") + kGrayCaps;
  const std::string start =
      source + " ! tee name=t ! queue ! " +
      kCpu.composite(std::string("mode=mask on-missing-mask=error") + kPatient) + " ! queue ! " +
      kSink + " max-buffers=1" + kKeySink + " max-buffers=1";
  for (const std::string& other : {source, std::string(" t. ! queue")}) {
    std::string description = start;
    for (const char* pad : {"mask", "background"})
      description.append(other).append(" ! composite.").append(pad);
    Pipeline pipeline(description);
    ASSERT_TRUE(pipeline.pull());
    for (const gint64 second : {500, 2, 70}) {
      pipeline.settle();
      ASSERT_TRUE(gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                   GST_SEEK_TYPE_SET, second * GST_SECOND, GST_SEEK_TYPE_SET,
                                   second * GST_SECOND + 250 * GST_MSECOND));
      for (const char* sink : {"out", "key"}) {
        std::vector<GstClockTime> times;
        for (const Frame& frame : pipeline.drain(sink)) {
          times.push_back(frame.buffer->pts - second * GST_SECOND);
        }
        EXPECT_THAT(times, ElementsAre(0, 100 * kMs, 200 * kMs)) << sink << other;
      }
    }
  }
}

TEST(RequestPads, ComeAndGoWhileTheStreamPlaysAndSeeks) {
  Pipeline pipeline(std::string("videotestsrc") + kGrayCaps + " ! " +
                    kCpu.composite("mode=replace stall-timeout=1") + " ! " + kSink +
                    " max-buffers=1");
  ASSERT_TRUE(pipeline.pull());
  std::jthread hands([&](const std::stop_token& stop) {
    GstElement* composite = pipeline.element("composite");
    for (int i = 0; !stop.stop_requested(); ++i) {
      Feeder feeder(pipeline, i % 2 == 0 ? "mask" : "background", 0);
      const Owned<GstPad> output(gst_element_request_pad_simple(composite, "key"));
      feeder.send(key(i % 256, 0));
      gst_element_release_request_pad(composite, output.get());
      feeder.release();
      std::this_thread::yield();
    }
  });
  for (int round = 1; round <= 20; ++round) {
    pipeline.settle();
    ASSERT_TRUE(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                        round * GST_SECOND));
    for (int i = 0; i < 5; ++i) {
      ASSERT_EQ(pipeline.pull().value().buffer->pts, round * GST_SECOND + i * 100 * kMs);
    }
  }
}

TEST(RequestPads, AreNotTakenByALinkThatNamesNone) {
  Pipeline pipeline("capsfilter name=filter caps=video/x-raw,format=RGB " + kCpu.composite() +
                    " ! video/x-raw,format=NV12 ! " + kSink);
  EXPECT_FALSE(gst_element_link(pipeline.element("filter"), pipeline.element("composite")));
}

}  // namespace
}  // namespace cameo::test
