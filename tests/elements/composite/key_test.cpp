// The request pad `key`, and what passes through beside the pixels.
#include <gst/controller/controller.h>

#include "tests/elements/composite/studio.h"

namespace cameo::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string with_key(const std::string& composite) {
  return fed(composite + " ! queue") + kKeySink;
}

Frame person(int index, float alpha = 1) {
  return with_mask(shade(200, index), uniform_mask(alpha));
}

using Key = BackendTest;
CAMEO_ON_CPU_AND_VULKAN(Key);

TEST_P(Key, HasTheFillsFormatAndTheChosenRange) {
  struct Case {
    const char* format;
    const char* colorimetry;
    const char* range;
    std::array<int, 2> codes;
  };
  Pipeline pipeline(with_key(backend().composite()));
  for (const Case& each :
       {Case{"v210", "bt709", "auto", {64, 940}}, Case{"v210", "bt709", "full", {0, 1023}},
        Case{"NV12", kFull709, "auto", {0, 255}}, Case{"NV12", kFull709, "limited", {16, 235}}}) {
    pipeline.set("composite", "key-range", each.range);
    for (const int alpha : {0, 1}) {
      const Frame fill = pipeline.process(with_mask(
          frame_of(deep_noise(each.format, kTiny, each.colorimetry)), uniform_mask(alpha)));
      const Frame key = pipeline.pull("key").value();
      const int neutral = 1 << (depth_of(each.format) - 1);
      EXPECT_TRUE(gst_caps_is_equal(key.caps.get(), fill.caps.get()));
      EXPECT_EQ(difference(
                    deep_picture_of(key),
                    deep_flat(each.format, kTiny, cv::Scalar(each.codes[alpha], neutral, neutral))),
                0)
          << each.format << each.range << alpha;
    }
  }
}

TEST(KeyPad, GetsTheSameFramesAndEventsAsTheFill) {
  std::array<std::string, 2> logs;
  Pipeline pipeline(with_key(kCpu.composite()));
  for (int i = 0; i < 2; ++i) {
    const auto note = [&log = logs[i]](GstPadProbeInfo* info) {
      testing::Message line;
      if (GST_IS_BUFFER(info->data)) {
        const GstBuffer* buffer = GST_BUFFER(info->data);
        line << buffer->pts << '+' << buffer->duration << ' ' << GST_BUFFER_IS_DISCONT(buffer);
      } else {
        line << GST_EVENT_TYPE_NAME(info->data);
        if (GST_EVENT_TYPE(info->data) != GST_EVENT_STREAM_START) line << ' ' << info->data;
      }
      log += line.GetString() + '\n';
    };
    pipeline.watch("composite", i == 0 ? "src" : "key",
                   GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH, note);
  }
  const auto send = [&](GstEvent* event) { gst_element_send_event(pipeline.element("in"), event); };
  const auto pass = [&](Frame frame) {
    pipeline.process(std::move(frame));
    pipeline.pull("key");
  };
  pass(person(0));
  send(gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "A title", nullptr)));
  send(gst_event_new_gap(GST_SECOND, GST_SECOND));
  send(gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty("mine")));
  pass(with_mask(shade(9, 60, 30, "NV12"), uniform_mask(1)));
  pipeline.settle();
  send(gst_event_new_flush_start());
  send(gst_event_new_flush_stop(TRUE));
  pass(person(1));
  gst_pad_push_event(pipeline.pad("out", "sink").get(),
                     gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
  pipeline.push(person(2));
  pass(person(90));
  pipeline.end();
  EXPECT_THAT(pipeline.drain(), IsEmpty());
  EXPECT_THAT(pipeline.drain("key"), IsEmpty());
  pipeline.stop();
  for (const char* word : {"segment", "tag", "gap", "custom", "flush-start", "flush-stop", "eos"}) {
    EXPECT_THAT(logs[0], HasSubstr(word));
  }
  EXPECT_EQ(logs[1], logs[0]);
}

TEST(KeyPad, JoinsAndLeavesAStreamWithoutStoppingTheFill) {
  Pipeline pipeline(fed(kCpu.composite("refine=false")) +
                    " appsink name=key sync=false async=false");
  GstElement* composite = pipeline.element("composite");
  const Owned<GstPad> sink = pipeline.pad("key", "sink");
  int index = 0;
  const auto pass = [&] { return pipeline.process(person(index++, 0.2F)).buffer->pts; };
  for (int round = 0; round < 2; ++round) {
    pass();
    const Owned<GstPad> pad(gst_element_request_pad_simple(composite, "key"));
    pass();
    ASSERT_EQ(gst_pad_link(pad.get(), sink.get()), GST_PAD_LINK_OK);
    const GstClockTime pts = pass();
    const Frame key = pipeline.pull("key").value();
    EXPECT_EQ(key.buffer->pts, pts);
    EXPECT_EQ(code_of(key), 51);
    gst_pad_unlink(pad.get(), sink.get());
    pass();
    gst_element_release_request_pad(composite, pad.get());
  }
  pass();
  EXPECT_THAT(warnings_of(pipeline), IsEmpty());
}

TEST(KeyPad, WorksWithoutTheFillAndHasASayInTheFormat) {
  Pipeline pipeline("videotestsrc num-buffers=3 ! " + kCpu.composite() +
                    " composite.key ! video/x-raw,format=UYVY ! " + kSink);
  EXPECT_THAT(codes_of(pipeline.drain()), ElementsAre(16, 16, 16));
}

TEST(KeyPad, ThatIsRefusedNamesTheCure) {
  Pipeline pipeline(fed(kCpu.composite() + " ! queue ! fakesink composite.key ! "
                                           "video/x-raw,format=UYVY"));
  pipeline.push(person(0));
  EXPECT_THAT(pipeline.error().text, HasSubstr("videoconvert after the key pad"));
}

TEST_P(Key, AndFillCarryTheMetadataButNotACropThatIsApplied) {
  DeepPicture whole = deep_noise("UYVY", {48, 32}, "bt709");
  whole.scan = Scan::mixed_interlaced;
  const cv::Rect window(8, 4, 32, 20);
  Frame frame = with_mask(cropped_frame_of(whole, window), uniform_mask(1));
  const std::array<guint8, 3> caption{0xfc, 0x94, 0x20};
  gst_buffer_add_video_caption_meta(frame.buffer.get(), GST_VIDEO_CAPTION_TYPE_CEA708_RAW,
                                    caption.data(), caption.size());
  gst_buffer_add_video_time_code_meta_full(frame.buffer.get(), 30, 1, nullptr,
                                           GST_VIDEO_TIME_CODE_FLAGS_NONE, 1, 2, 3, 4, 0);
  Pipeline pipeline(with_key(backend().composite()));
  const Frame fill = pipeline.process(std::move(frame));
  const Frame key = pipeline.pull("key").value();
  EXPECT_EQ(cv::norm(deep_picture_of(fill).components[0], whole.components[0](window)), 0);
  for (GstBuffer* buffer : {fill.buffer.get(), key.buffer.get()}) {
    const auto* captions = gst_buffer_get_video_caption_meta(buffer);
    const auto* code = gst_buffer_get_video_time_code_meta(buffer);
    ASSERT_TRUE(captions != nullptr && code != nullptr);
    EXPECT_EQ(captions->data[1], 0x94);
    EXPECT_EQ(code->tc.frames, 4U);
    EXPECT_TRUE(GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED));
    EXPECT_EQ(gst_buffer_get_video_crop_meta(buffer), nullptr);
  }
  EXPECT_EQ(gst_buffer_get_cameo_mask_meta(key.buffer.get(), 0), nullptr);
}

TEST_P(Key, HasNoStampAndTheFillHasANewOne) {
  Pipeline pipeline(fed("cameocheck backend=cpu stamp=true ! " + backend().composite("mode=color") +
                        " ! queue ! cameocheck name=fill backend=cpu checks=pixel-drift") +
                    kKeySink);
  for (int i = 0; i < 3; ++i) pipeline.push(nobody(i));
  pipeline.end();
  const auto stamps_on = [](const Frame& frame) {
    int count = 0;
    gpointer state = nullptr;
    while (const GstMeta* meta = gst_buffer_iterate_meta(frame.buffer.get(), &state)) {
      count += g_strrstr(g_type_name(meta->info->type), "Stamp") != nullptr ? 1 : 0;
    }
    return count;
  };
  EXPECT_EQ(stamps_on(pipeline.drain().at(2)), 1);
  EXPECT_EQ(stamps_on(pipeline.drain("key").at(2)), 0);
  EXPECT_EQ(pipeline.stats("fill").count("findings"), 0U);
}

TEST(MainStream, CarriesCustomQueriesAndEventsBothWays) {
  std::vector<std::string> seen;
  Pipeline pipeline(with_key(kCpu.composite()));
  const Feeder background(pipeline, "background");
  const auto note = [&](GstPadProbeInfo* info) {
    const GstStructure* structure = GST_IS_QUERY(info->data)
                                        ? gst_query_get_structure(GST_QUERY(info->data))
                                        : gst_event_get_structure(GST_EVENT(info->data));
    if (structure != nullptr && g_str_has_prefix(gst_structure_get_name(structure), "my-")) {
      seen.emplace_back(gst_structure_get_name(structure));
    }
  };
  pipeline.watch("in", "src", GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_EVENT_UPSTREAM,
                 note);
  pipeline.watch("out", "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, note);
  pipeline.process(person(0));
  const auto ask = [&](const char* element, const char* pad, const char* name) {
    const Owned<GstQuery> query(
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(name)));
    gst_pad_peer_query(pipeline.pad(element, pad).get(), query.get());
  };
  ask("in", "src", "my-down");
  ask("out", "sink", "my-up");
  gst_pad_push_event(
      pipeline.pad("out", "sink").get(),
      gst_event_new_custom(GST_EVENT_CUSTOM_UPSTREAM, gst_structure_new_empty("my-event")));
  EXPECT_THAT(seen, ElementsAre("my-down", "my-up", "my-event"));
}

TEST(MainStream, FollowsAController) {
  Pipeline pipeline(fed(kCpu.composite("mode=color")));
  GstObject* composite = GST_OBJECT(pipeline.element("composite"));
  for (const char* name : {"blur-sigma", "block-size", "light-wrap", "color", "bypass", "invert"}) {
    const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(composite), name);
    EXPECT_NE(spec->flags & GST_PARAM_CONTROLLABLE, 0) << name;
  }
  GstControlSource* ramp = gst_interpolation_control_source_new();
  g_object_set(ramp, "mode", GST_INTERPOLATION_MODE_LINEAR, nullptr);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(ramp), 0, 0);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(ramp), GST_SECOND, 240 << 16);
  gst_object_add_control_binding(composite,
                                 gst_direct_control_binding_new_absolute(composite, "color", ramp));
  gst_object_unref(ramp);
  for (const int index : {0, 15, 30})
    EXPECT_EQ(code_of(pipeline.process(nobody(index))), 8 * index);
}

}  // namespace
}  // namespace cameo::test
