// Where the work runs, what crosses to and from the GPU, and how `stats` accounts for it.
#include <gmock/gmock.h>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"

namespace cameo::test {
namespace {

using testing::HasSubstr;

constexpr guint64 kMaskBytes = sizeof(float) * 256 * 144;

Picture person() { return encode(astronaut({320, 180}), "NV12"); }

// Zoom reads results of its own back, and these tests count every byte.
constexpr const char* kNoZoom = "zoom=false";
std::string chain_on(const Backend& backend) {
  return backend.segment(kNoZoom) + " ! " + backend.composite();
}

Picture blurred_on_cpu() { return picture_of(process(chain_on(kCpu), frame_of(person()))); }

using Statistics = BackendTestWithModels;
CAMEO_ON_EVERY_BACKEND(Statistics);

TEST_P(Statistics, DescribeTheRunAlsoAfterItStops) {
  Pipeline pipeline(fed(chain_on(backend())));
  EXPECT_EQ(pipeline.stats("segment").count("frames"), 0U);
  for (int i = 0; i < 3; ++i) pipeline.process(frame_of(person()));
  pipeline.stop();

  for (const char* element : {"segment", "composite"}) {
    SCOPED_TRACE(element);
    const Stats stats = pipeline.stats(element);
    EXPECT_EQ(stats.count("frames"), 3U);
    EXPECT_EQ(stats.text("backend"), backend().is_vulkan() ? "vulkan" : "cpu");
    EXPECT_THAT(stats.text("device"), HasSubstr(backend().device));
    for (const char* time : {"time-last", "time-mean"}) {
      EXPECT_GT(stats.count(time), 0U) << time;
      EXPECT_LE(stats.count(time), stats.count("time-max")) << time;
    }
    EXPECT_LE(stats.count("submits"), backend().is_vulkan() ? 3U : 0U);
    EXPECT_EQ(stats.count("dispatches") >= 3, backend().is_vulkan());
  }
  EXPECT_EQ(pipeline.stats("segment").count("upload-bytes") > 0, backend().is_vulkan());
  EXPECT_EQ(pipeline.stats("segment").count("readback-bytes"), 0U);
}

using Gpu = BackendTestWithModels;
CAMEO_ON_EVERY_DRIVER(Gpu);

TEST_P(Gpu, ReadsBackOnlyWhatTheHostMaps) {
  Pipeline pipeline(fed(chain_on(backend())));
  const Frame out = pipeline.process(frame_of(person()));
  EXPECT_LE(difference(picture_of(out), blurred_on_cpu()), 1);
  EXPECT_EQ(pipeline.stats("segment").count("readback-bytes"), 0U);
  EXPECT_LE(pipeline.stats("composite").count("readback-bytes"), info_of(out).size);

  for (int reads = 0; reads < 2; ++reads) {
    EXPECT_GT(cv::mean(mask_of(out))[0], 0.2);
    EXPECT_EQ(pipeline.stats("segment").count("readback-bytes"), kMaskBytes);
  }
}

TEST_P(Gpu, MixesWithOtherBackEndsInOneChain) {
  const Backend& other = backend().name == kMainGpu.name ? kSwiftShader : kMainGpu;
  CAMEO_NEED_BACKEND(other);
  const Picture expected = blurred_on_cpu();
  const std::vector<std::pair<Backend, Backend>> pairs{
      {kCpu, backend()}, {backend(), kCpu}, {backend(), other}};
  for (const auto& [first, second] : pairs) {
    SCOPED_TRACE(first.name + " then " + second.name);
    Pipeline pipeline(fed(first.segment(kNoZoom) + " ! " + second.composite()));
    EXPECT_LE(difference(picture_of(pipeline.process(frame_of(person()))), expected), 1);
    EXPECT_EQ(pipeline.stats("segment").count("readback-bytes"),
              first.is_vulkan() ? kMaskBytes : 0);
    EXPECT_THAT(pipeline.stats("composite").text("device"), HasSubstr(second.device));
  }
}

TEST_P(Gpu, AutoFollowsAMaskThatIsOnIt) {
  Pipeline pipeline(fed(backend().segment(kNoZoom) + " ! cameocomposite name=composite"));
  EXPECT_LE(difference(picture_of(pipeline.process(frame_of(person()))), blurred_on_cpu()), 1);
  EXPECT_EQ(pipeline.stats("composite").text("backend"), "vulkan");
  EXPECT_THAT(pipeline.stats("composite").text("device"), HasSubstr(backend().device));
  EXPECT_EQ(pipeline.stats("segment").count("readback-bytes"), 0U);
}

TEST_P(Gpu, AutoFollowsAFrameThatIsOnIt) {
  Pipeline pipeline(fed(backend().composite("mode=color") +
                        " ! cameosegment name=segment zoom=false ! cameocomposite name=second"));
  const Frame out = pipeline.process(with_mask(frame_of(person()), uniform_mask(1)));
  EXPECT_EQ(pipeline.stats("composite").count("readback-bytes"), 0U);
  for (const char* element : {"segment", "second"}) {
    EXPECT_THAT(pipeline.stats(element).text("device"), HasSubstr(backend().device)) << element;
  }
  EXPECT_EQ(difference(picture_of(out), person()), 0);
}

// The overlay passes a frame without a mask on in system memory, and tints the other on its GPU.
TEST_P(Gpu, AMaskIsNotReusedAfterAMoveToAnotherDevice) {
  Pipeline pipeline(fed("cameooverlay tint=0x10000000 device=" + backend().device +
                        " ! cameosegment name=segment interval=10"));
  pipeline.process(frame_of(person()));
  const std::string before = pipeline.stats("segment").text("device");
  const Frame out = pipeline.process(with_mask(frame_of(person()), uniform_mask(1)));
  const bool moved = pipeline.stats("segment").text("device") != before;
  EXPECT_TRUE(moved || before.find(backend().device) != std::string::npos);
  const GstCameoMaskMeta* mask = gst_buffer_get_cameo_mask_meta(out.buffer.get(), 1);
  ASSERT_NE(mask, nullptr);
  EXPECT_EQ(gst_cameo_mask_meta_get_age(mask), moved ? 0U : 1U);
}

TEST_P(Gpu, AutoUsesTheDeviceThatIsNamed) {
  Pipeline pipeline(fed("cameocomposite name=composite device=" + backend().device));
  pipeline.process(with_mask(frame_of(person()), uniform_mask(1)));
  EXPECT_EQ(pipeline.stats("composite").text("backend"), "vulkan");
  EXPECT_THAT(pipeline.stats("composite").text("device"), HasSubstr(backend().device));
}

TEST_P(Gpu, StockElementsReadAndWriteItsFrames) {
  // The first reads the frame, and the second changes it in place.
  for (const std::string stock :
       {"videoconvert ! video/x-raw,format=Y444", "videobalance brightness=0.25",
        "videoflip video-direction=180"}) {
    const auto result = [&](const Backend& on) {
      return picture_of(
          process(on.composite("mode=color") + " ! " + stock,
                  with_mask(frame_of(person()), box_mask({320, 180}, {0, 0, 90, 60}))));
    };
    EXPECT_EQ(difference(result(backend()), result(kCpu)), 0) << stock;
  }
}

TEST_P(Gpu, SeesWhatAStockElementWroteIntoItsFrame) {
  const auto result = [](const Backend& on) {
    return picture_of(process(
        on.composite() + " ! videobalance brightness=0.25 ! cameocomposite " + on.properties(),
        with_mask(frame_of(person()), uniform_mask(1))));
  };
  const Picture expected = result(kCpu);
  EXPECT_GT(difference(expected, person()), 30);
  EXPECT_EQ(difference(result(backend()), expected), 0);
}

TEST_P(Gpu, FramesAndMasksOutliveThePipeline) {
  const Frame out = process(chain_on(backend()), frame_of(person()));
  const Frame expected = process(chain_on(kCpu), frame_of(person()));
  const Frame copy{Owned<GstCaps>(gst_caps_ref(out.caps.get())),
                   Owned<GstBuffer>(gst_buffer_copy_deep(out.buffer.get()))};
  EXPECT_LE(difference(picture_of(copy), picture_of(expected)), 1);
  EXPECT_EQ(difference(picture_of(out), picture_of(copy)), 0);
  EXPECT_LE(cv::norm(mask_of(out), mask_of(expected), cv::NORM_INF), 1.0 / 255);

  const Owned<GstBuffer> part(
      gst_buffer_copy_region(out.buffer.get(), GST_BUFFER_COPY_MEMORY, 1001, 500));
  EXPECT_EQ(gst_buffer_memcmp(part.get(), 0, &bytes_of(copy).at(1001), 500), 0);
}

TEST_P(Gpu, FramesThatAreHeldAreNotOverwritten) {
  Pipeline pipeline(fed(backend().composite()));
  const auto shade = [](size_t i) { return flat("NV12", {64, 48}, cv::Scalar::all(i)); };
  for (size_t i = 0; i < 40; ++i) pipeline.push(with_mask(frame_of(shade(i)), uniform_mask(0.5)));
  pipeline.end();
  const std::vector<Frame> frames = pipeline.drain();
  ASSERT_EQ(frames.size(), 40U);
  for (size_t i = 0; i < frames.size(); ++i) {
    EXPECT_EQ(difference(picture_of(frames[i]), shade(i)), 0) << "frame " << i;
  }
}

TEST_P(Gpu, Fp16ChangesTheMaskALittle) {
  const auto mask = [](const std::string& chain) {
    return mask_of(process(chain, frame_of(person())));
  };
  const cv::Mat1f exact = mask(kCpu.segment());
  const cv::Mat1f halves = mask(backend().segment("precision=fp16"));
  EXPECT_GT(cv::norm(halves, exact, cv::NORM_INF), 0.1 / 255);
  // The model magnifies the rounding at the few pixels where it is unsure.
  EXPECT_LE(cv::norm(halves, exact, cv::NORM_INF), 0.1);
  EXPECT_LE(cv::norm(halves, exact, cv::NORM_L1) / exact.total(), 0.25 / 255);
  EXPECT_GT(iou(halves > 0.5, exact > 0.5), 0.999);
}

TEST(Fp16, IsRefusedOnTheCpu) {
  for (const std::string element : {"cameosegment", "cameopose", "cameoinfer model=landscape"}) {
    EXPECT_THAT(Pipeline(fed(element + " precision=fp16 backend=cpu")).error().text,
                HasSubstr("needs Vulkan, but backend=cpu is set. Set precision=fp32"));
    if (has_hardware_gpu()) continue;
    EXPECT_THAT(Pipeline(fed(element + " precision=fp16")).error().text,
                HasSubstr("found no hardware GPU. Set precision=fp32, or backend=vulkan"));
  }
}

TEST(AutoBackEnd, PrefersTheCpuToASoftwareDriver) {
  CAMEO_NEED_MODELS_AND_ASTRONAUT();
  Pipeline pipeline(fed("cameosegment name=segment ! cameocomposite name=composite"));
  pipeline.process(frame_of(person()));
  // On hardware it depends on the trial.
  const std::string chosen = pipeline.stats("segment").text("backend");
  EXPECT_TRUE(chosen == "cpu" || has_hardware_gpu());
  EXPECT_EQ(pipeline.stats("composite").text("backend"), chosen);
}

}  // namespace
}  // namespace cameo::test
