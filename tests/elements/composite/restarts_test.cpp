// Elements under changes of state and seeks.
#include <unistd.h>

#include <thread>

#include "tests/elements/composite/studio.h"
#include "tests/elements/support/poses.h"
#include "tests/support/random.h"

namespace cameo::test {
namespace {

constexpr const char* kTinyVideo = "video/x-raw,format=RGB,width=32,height=18,framerate=30/1";

bool seek(const Pipeline& pipeline, int flags, GstClockTime stop) {
  return gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME, static_cast<GstSeekFlags>(flags),
                          GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, static_cast<gint64>(stop));
}

// CAMEO_SOAK_SECONDS makes it last longer.
TEST(Restarts, AndSeeksAFewMillisecondsApartDoNoHarm) {
  const char* wanted = g_getenv("CAMEO_SOAK_SECONDS");
  const auto end = std::chrono::steady_clock::now() +
                   std::chrono::seconds(wanted != nullptr ? std::stoi(wanted) : 5);
  Pipeline pipeline("videotestsrc ! video/x-raw,width=320,height=240 ! jpegenc ! jpegdec ! " +
                    kCpu.composite() + " ! queue ! fakesink");
  Random random(1);
  while (std::chrono::steady_clock::now() < end) {
    alarm(60);  // The watchdog's limit is for one round here, and not for the whole case.
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    g_usleep(random.integer(0, 5000));
    seek(pipeline, GST_SEEK_FLAG_FLUSH, GST_CLOCK_TIME_NONE);
    g_usleep(random.integer(0, 5000));
    ASSERT_EQ(gst_element_set_state(pipeline.get(), GST_STATE_READY), GST_STATE_CHANGE_SUCCESS);
    for (const Message& error : pipeline.messages(GST_MESSAGE_ERROR)) {
      ASSERT_NE(error.source, "composite") << error.text;
    }
  }
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  pipeline.settle();
  EXPECT_GT(pipeline.stats("composite").count("frames"), 0U);
}

// ThreadSanitizer is the judge of whether such an event touches the streaming thread's state.
TEST(Restarts, WhileEventsComeOutOfBandDoNoHarm) {
  CAMEO_NEED_POSE_MODELS_AND_ASTRONAUT();
  Pipeline pipeline(
      fed("cameopose name=pose model=lite backend=cpu ! cameooverlay name=overlay backend=cpu"));
  const std::jthread sender([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      for (const char* element : {"pose", "overlay"}) {
        gst_pad_send_event(
            pipeline.pad(element, "sink").get(),
            gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM_OOB, gst_structure_new_empty("any")));
      }
      g_usleep(100);
    }
  });
  for (int round = 0; round < 5; ++round) {
    EXPECT_EQ(code_of(pipeline.process(shade(round, 0))), round);
    pipeline.stop(GST_STATE_READY);
  }
}

TEST(Seeks, OfASegmentLetTheBackgroundPlayPastAnEarlierStop) {
  Pipeline pipeline(std::string("videotestsrc ! ") + kTinyVideo + " ! " +
                    kCpu.composite(std::string("mode=replace") + kPatient) + " ! " + kSink +
                    " max-buffers=1 videotestsrc pattern=blink ! " + kTinyVideo +
                    " ! composite.background");
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  pipeline.settle();
  ASSERT_TRUE(seek(pipeline, GST_SEEK_FLAG_FLUSH, GST_SECOND / 10));
  pipeline.settle();
  ASSERT_TRUE(seek(pipeline, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT, GST_SECOND));
  pipeline.settle();
  int last = code_of(pipeline.pull().value());
  for (int frame = 1; frame < 20; ++frame) {
    const int code = code_of(pipeline.pull().value());
    ASSERT_EQ(std::abs(code - std::exchange(last, code)), 255) << frame;
  }
}

}  // namespace
}  // namespace cameo::test
