// What goes on after a failure: the same elements with their source back, and the other streams.
#include <list>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"

namespace cameo::test {
namespace {

Picture person(cv::Size size = {160, 120}) { return encode(astronaut(size), "NV12"); }

// Each frame's result depends on that frame alone.
std::string chain(const Backend& backend) {
  return "cameoimport name=first " + backend.properties() + " ! " +
         backend.segment("zoom=false smoothing=0") + " ! " +
         backend.composite("mode=color refine=false") +
         " ! cameooverlay ! cameocheck ! cameoexport";
}

// As a camera's driver does: the source posts an error, and then ends the stream.
void unplug(Pipeline& pipeline) {
  const Owned<GstPad> pad = pipeline.pad("in", "src");
  gst_pad_add_probe(
      pad.get(), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad* self, GstPadProbeInfo* info, gpointer /*data*/) {
        gst_pad_remove_probe(self, info->id);
        gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
        GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_ERROR;
        return GST_PAD_PROBE_HANDLED;
      },
      nullptr, nullptr);
  pipeline.push(frame_of(person()));
  EXPECT_EQ(pipeline.error().source, "in");
}

class Recovery : public BackendTestWithModels {
 protected:
  // The camera comes back twice, the second time with another size.
  template <class Replug>
  static void expect_recovery(Pipeline& pipeline, const Replug& replug) {
    pipeline.process(frame_of(person()));
    for (const Picture& picture : {person(), person({200, 112})}) {
      pipeline.settle();
      unplug(pipeline);
      replug();
      EXPECT_EQ(difference(picture_of(pipeline.process(frame_of(picture))),
                           picture_of(process(chain(backend()), frame_of(picture)))),
                0);
    }
    pipeline.end();
    EXPECT_TRUE(pipeline.drain().empty());
  }

  static void restart_source(Pipeline& pipeline) {
    gst_element_set_state(pipeline.element("in"), GST_STATE_NULL);
    pipeline.forget_error();
    gst_element_sync_state_with_parent(pipeline.element("in"));
  }
};
INSTANTIATE_TEST_SUITE_P(, Recovery, testing::Values(kCpu, kMainGpu),
                         testing::PrintToStringParamName());

TEST_P(Recovery, ByRestartingThePipeline) {
  Pipeline pipeline(fed(chain(backend())));
  expect_recovery(pipeline, [&] { pipeline.stop(GST_STATE_READY); });
}

TEST_P(Recovery, ByRestartingTheSourceBeforeItsEndHasPassed) {
  Pipeline pipeline(fed(chain(backend())));
  int ends = 0;
  gst_pad_add_probe(
      pipeline.pad("in", "src").get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer count) {
        const bool of_failure =
            GST_EVENT_TYPE(info->data) == GST_EVENT_EOS && ++*static_cast<int*>(count) <= 2;
        return of_failure ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
      },
      &ends, nullptr);
  expect_recovery(pipeline, [&] { restart_source(pipeline); });
  EXPECT_EQ(pipeline.stats("composite").count("frames"), 3U);
}

TEST_P(Recovery, ByRestartingTheSourceAfterItsEndHasPassed) {
  Pipeline pipeline(fed(chain(backend())) + " async=false");
  expect_recovery(pipeline, [&] {
    pipeline.forget_error();
    EXPECT_TRUE(pipeline.drain().empty());
    // An appsink that has ended needs this, whatever comes before it.
    gst_pad_send_event(pipeline.pad("out", "sink").get(), gst_event_new_flush_start());
    gst_pad_send_event(pipeline.pad("out", "sink").get(), gst_event_new_flush_stop(FALSE));
    restart_source(pipeline);
  });
  EXPECT_EQ(pipeline.stats("composite").count("frames"), 3U);
}

TEST_P(Recovery, AnErrorInOneOfEightStreamsLeavesTheOthersPlaying) {
  const Picture expected = picture_of(process(chain(backend()), frame_of(person())));
  std::list<Pipeline> streams;
  for (int i = 0; i < 8; ++i) streams.emplace_back(fed(chain(backend()))).play();
  Pipeline& unlucky = streams.front();
  const auto play_all = [&](const Pipeline* but, const std::function<void()>& meanwhile) {
    for (Pipeline& stream : streams) {
      if (&stream != but) stream.push(frame_of(person()));
    }
    meanwhile();
    for (Pipeline& stream : streams) {
      if (&stream == but) continue;
      EXPECT_EQ(difference(picture_of(stream.pull().value()), expected), 0);
    }
  };

  // It is the one that started first, and so loaded and opened what they all share.
  play_all(&unlucky, [&] {
    unlucky.process(frame_of(person()));
    Frame cut = frame_of(person());
    gst_buffer_set_size(cut.buffer.get(), 100);
    unlucky.push(std::move(cut));
    EXPECT_EQ(unlucky.error().source, "first");
  });
  play_all(&unlucky, [&] { unlucky.stop(); });
  play_all(nullptr, [] {});
}

}  // namespace
}  // namespace cameo::test
