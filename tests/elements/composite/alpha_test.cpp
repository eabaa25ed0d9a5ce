// mode=alpha, and the caps as modes change.
#include "tests/elements/composite/studio.h"

namespace cameo::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::vector<std::string> kAlphaFormats{"BGRA", "RGBA", "AYUV", "A420", "A422_10LE"};

Frame orange(const std::string& format, float alpha) {
  const cv::Mat3b rgb(kTiny, {200, 100, 40});
  return with_mask(at(0, frame_of(deep_encode(rgb, format, "bt709"))), uniform_mask(alpha));
}

// In codes of 8 bits, leaving alpha out.
int distance(const Frame& frame, const cv::Vec3b& rgb) {
  DeepPicture out = deep_picture_of(frame);
  const DeepPicture expected = deep_encode(cv::Mat3b(kTiny, rgb), out.format, "bt709");
  if (out.components.size() == 4) out.components[3] = expected.components[3];
  return difference(out, expected) >> (depth_of(out.format) - 8);
}

double alpha_of(const Frame& frame) {
  const DeepPicture out = deep_picture_of(frame);
  return cv::mean(out.components.at(3))[0] / ((1 << depth_of(out.format)) - 1);
}

using Alpha = BackendTest;
CAMEO_ON_CPU_AND_VULKAN(Alpha);

TEST_P(Alpha, IsStraightOrPremultipliedInEachFormat) {
  for (const std::string& format : kAlphaFormats) {
    SCOPED_TRACE(format);
    Pipeline pipeline(
        fed(backend().composite("mode=alpha refine=false ! video/x-raw,format=" + format)));
    for (const char* premultiply : {"false", "true"}) {
      pipeline.set("composite", "premultiply", premultiply);
      const Frame out = pipeline.process(orange("NV12", 0.4F));
      EXPECT_NEAR(alpha_of(out), 0.4, 0.001);
      EXPECT_LE(
          distance(out, *premultiply == 't' ? cv::Vec3b(80, 40, 16) : cv::Vec3b(200, 100, 40)), 1);
      const Frame hidden = pipeline.process(orange("NV12", 0));
      EXPECT_EQ(alpha_of(hidden), 0);
      EXPECT_EQ(distance(hidden, {0, 0, 0}), 0);
    }
  }
}

TEST(AlphaOutput, IsBlendedRightlyByTheStockCompositor) {
  for (const std::string& format : kAlphaFormats) {
    Pipeline pipeline(
        fed(kCpu.composite("mode=alpha refine=false") + " ! video/x-raw,format=" + format +
            " ! compositor background=white ! video/x-raw,format=BGRA,framerate=30/1"));
    pipeline.push(orange("NV12", 0.4F));
    pipeline.end();
    // The stock element's conversion and blend each round coarsely.
    EXPECT_LE(distance(pipeline.pull().value(), {233, 193, 169}), 3) << format;
  }
}

TEST(AlphaOutput, HasTheFormatThatLosesLeast) {
  const std::pair<const char*, const char*> cases[] = {
      {"NV12", "A420"},      {"Y444", "AYUV"}, {"UYVY", "A422_10LE"}, {"P010_10LE", "A422_10LE"},
      {"v210", "A422_10LE"}, {"RGB", "BGRA"},  {"RGBA", "RGBA"},      {"GRAY8", "BGRA"}};
  Pipeline pipeline(fed(kCpu.composite("mode=alpha")));
  for (const auto& [from, to] : cases) {
    DeepPicture picture = deep_noise(from, kTiny, "bt2020");
    // A conversion keeps clear of the two codes that SDI reserves.
    if (std::string(from) == "UYVY")
      picture.components[0] = cv::min(cv::max(picture.components[0], 1), 254);
    const DeepPicture out =
        deep_picture_of(pipeline.process(with_mask(frame_of(picture), uniform_mask(1))));
    EXPECT_EQ(out.format, to) << from;
    const int scale = 1 << (depth_of(to) - depth_of(from));
    EXPECT_EQ(cv::norm(out.components[0], picture.components[0] * scale, cv::NORM_INF), 0) << from;
  }
}

TEST(AlphaOutput, NeedsAlphaDownstreamOrAKeyPad) {
  const std::string fill = kCpu.composite("mode=alpha premultiply=true refine=false") +
                           " ! video/x-raw,format=v210 ! queue";
  Pipeline alone(fed(fill));
  alone.push(orange("v210", 0.4F));
  EXPECT_THAT(alone.error().text, HasSubstr("key pad"));

  Pipeline keyed(fed(fill) + kKeySink);
  EXPECT_LE(distance(keyed.process(orange("v210", 0.4F)), {80, 40, 16}), 1);
  EXPECT_NEAR(code_of(keyed.pull("key").value()), 64 + 0.4 * 876, 1);
}

// Notes the format of each caps event.
void watch_formats(Pipeline& pipeline, std::vector<std::string>& formats) {
  pipeline.watch("out", "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [&](GstPadProbeInfo* info) {
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS) return;
    GstCaps* caps = nullptr;
    gst_event_parse_caps(GST_EVENT(info->data), &caps);
    formats.emplace_back(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"));
  });
}

TEST_P(Alpha, ModesAndBypassRenegotiateOnlyIfTheyMust) {
  const std::pair<std::string, std::vector<std::string>> cases[] = {{"BGRA", {"BGRA"}},
                                                                    {"NV12", {"NV12", "A420"}}};
  for (const auto& [format, expected] : cases) {
    std::vector<std::string> formats;
    Pipeline pipeline(fed(backend().composite("color=0xff0000ff")));
    watch_formats(pipeline, formats);
    for (const std::string mode : {"color", "mask", "alpha", "color", "mask", "alpha"}) {
      SCOPED_TRACE(testing::Message() << format << ", " << mode);
      pipeline.set("composite", "mode", mode);
      EXPECT_EQ(
          distance(pipeline.process(orange(format, 0)), cv::Vec3b(0, 0, mode == "color" ? 255 : 0)),
          0);
      pipeline.set("composite", "bypass", "true");
      const Frame bypassed = pipeline.process(orange(format, 0));
      EXPECT_EQ(distance(bypassed, {200, 100, 40}), 0);
      EXPECT_TRUE(mode != "alpha" || alpha_of(bypassed) == 1);
      pipeline.set("composite", "bypass", "false");
    }
    EXPECT_EQ(formats, expected);
  }
}

TEST(ChangingMode, KeepsAStreamOnAirWhoseSinkTakesOneFormat) {
  Pipeline opaque(fed(kCpu.composite() + " ! video/x-raw,format=NV12"));
  opaque.process(orange("NV12", 0));
  opaque.set("composite", "mode", "alpha");
  EXPECT_EQ(distance(opaque.process(orange("NV12", 0)), {0, 0, 0}), 0);
  EXPECT_THAT(warnings_of(opaque), ElementsAre(HasSubstr("takes no alpha")));

  Pipeline clear(fed(kCpu.composite("mode=alpha color=0xff0000ff") + " ! video/x-raw,format=BGRA"));
  clear.process(orange("NV12", 0));
  clear.set("composite", "mode", "color");
  for (const char* format : {"NV12", "UYVY"}) {
    const Frame out = clear.process(orange(format, 0));
    EXPECT_LE(distance(out, {0, 0, 255}), 1);
    EXPECT_EQ(alpha_of(out), 1);
  }
}

TEST(ChangingMode, AtAnyMomentShowsNoFrameUnmasked) {
  Pipeline pipeline(fed(kCpu.composite("color=0xff000000 mode=color")));
  const std::array modes{"alpha", "color", "mask", "replace"};
  constexpr size_t kFrames = 200;
  for (size_t i = 0; i < kFrames; ++i) {
    pipeline.push(orange(i % 16 < 8 ? "NV12" : "RGB", 0));
    pipeline.set("composite", "mode", modes[i % modes.size()]);
    if (i < 3) continue;
    EXPECT_EQ(distance(pipeline.pull().value(), {0, 0, 0}), 0) << i;
  }
}

TEST(Negotiation, WithAFreeSourceChoosesWhatItAlwaysHas) {
  for (const std::string& chain : {kCpu.composite(), kCpu.composite("mode=mask") + kGray}) {
    Pipeline pipeline("videotestsrc num-buffers=1 ! " + chain + " ! " + kSink);
    pipeline.pull();
    const Owned<GstCaps> caps(gst_pad_get_current_caps(pipeline.pad("composite", "sink").get()));
    EXPECT_THAT(all_formats(), testing::Contains(std::string(gst_structure_get_string(
                                   gst_caps_get_structure(caps.get(), 0), "format"))));
  }
}

}  // namespace
}  // namespace cameo::test
