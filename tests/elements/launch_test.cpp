// The elements as a user meets them: from gst-launch-1.0, on real clips, with their defaults.
#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/launch.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/scratch.h"
#include "tests/support/files.h"

namespace cameo::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string book() { return data_path("clips/book.mkv"); }
std::string decoded(const std::string& path) {
  return "filesrc location=" + in_quotes(path) + " ! decodebin";
}

Frame first_frame(const std::string& chain) {
  Pipeline pipeline(chain + " ! " + kSink + " max-buffers=1");
  return pipeline.pull().value();
}

// How much fine detail the luma has in that place.
double detail(const Picture& picture, const cv::Mat1b& where) {
  cv::Mat1f edges;
  cv::Laplacian(picture.components[0], edges, CV_32F, 3);
  return cv::mean(cv::abs(edges), where)[0];
}

using Clips = BackendTestWithModels;
CAMEO_ON_EVERY_BACKEND(Clips);

TEST_P(Clips, GstLaunchWritesABlurredVideo) {
  CAMEO_NEED_FILE(book());
  const Scratch scratch;
  // Software drivers are slow, so they get one frame a second.
  const bool slow = backend().is_vulkan();
  const std::string source =
      decoded(book()) + (slow ? " ! videorate max-rate=1 drop-only=true" : "");
  const std::string elements =
      slow ? backend().chain("mode=blur") : "cameosegment ! cameocomposite mode=blur";
  const Launched launched =
      launch(source + " ! " + elements +
             " ! x264enc ! mp4mux ! filesink location=" + in_quotes(scratch.path("out.mp4")));
  ASSERT_EQ(launched.status, 0);
  EXPECT_THAT(launched.output, testing::Not(HasSubstr("WARNING")));

  const std::vector<Frame> frames =
      Pipeline(decoded(scratch.path("out.mp4")) + " ! " + kSink).drain();
  ASSERT_EQ(frames.size(), Pipeline(source + " ! " + kSink).drain().size());
  const Frame original = first_frame(decoded(book()) + " ! " + kCpu.segment());
  const Picture in = picture_of(original);
  const Picture out = picture_of(frames.at(0));
  cv::Mat1f mask;
  cv::resize(mask_of(original), mask, in.size());
  EXPECT_LT(detail(out, mask < 0.01), 0.35 * detail(in, mask < 0.01));
  EXPECT_GT(detail(out, mask > 0.99), 0.7 * detail(in, mask > 0.99));
}

TEST_P(Clips, TheWebcamClipIsTreatedAsFullRange) {
  CAMEO_NEED_FILE(book());
  const Picture in = picture_of(first_frame(decoded(book())));
  const Frame frame = first_frame(decoded(book()) + " ! " + backend().chain("mode=color"));
  const Picture out = picture_of(frame);
  EXPECT_EQ(in.colorimetry, kFullOnly);
  EXPECT_EQ(info_of(frame).colorimetry.range, GST_VIDEO_COLOR_RANGE_0_255);
  EXPECT_EQ(out.colorimetry, kFull601);
  EXPECT_EQ(bytes_of(frame).size(), info_of(frame).size);

  // The alphas of which an 8-bit mask is sure, away from their rim for the chroma's sake.
  cv::Mat1f mask;
  cv::resize(mask_of(frame), mask, in.size());
  cv::Mat1b person;
  cv::Mat1b background;
  cv::erode(mask * 255 >= 254.5, person, {});
  cv::erode(mask * 255 < 0.5, background, {});
  EXPECT_GT(cv::countNonZero(person), 10000);
  EXPECT_EQ(difference(out, in, person), 0);
  EXPECT_EQ(difference(out, flat("I420", in.size(), {150, 44, 21}), background), 0);
}

class Launch : public testing::Test {
  void SetUp() override { CAMEO_NEED_MODELS_AND_ASTRONAUT(); }

 protected:
  std::vector<std::string> no_driver() const {
    const std::string nowhere = scratch_.path("absent.json");
    return {"VK_ICD_FILENAMES=" + nowhere, "VK_DRIVER_FILES=" + nowhere};
  }
  Launched run(const std::string& chain, const std::vector<std::string>& variables) const {
    return launch(decoded(astronaut_path()) + " ! " + chain +
                      " ! filesink location=" + in_quotes(scratch_.path("out.rgb")),
                  variables);
  }
  std::vector<uint8_t> written() const {
    const std::string path = scratch_.path("out.rgb");
    return std::filesystem::exists(path) ? read_file<uint8_t>(path) : std::vector<uint8_t>{};
  }

  Scratch scratch_;
};

TEST_F(Launch, VulkanWithoutADriverIsAnErrorThatNamesTheCure) {
  for (const std::string element : {"cameosegment", "cameocomposite"}) {
    const Launched launched = run(element + " backend=vulkan", no_driver());
    EXPECT_EQ(launched.status, kFailedToStart);
    EXPECT_THAT(launched.output, AllOf(HasSubstr("ERROR: from element"), HasSubstr(element + "0"),
                                       HasSubstr("driver"), HasSubstr("backend=cpu")));
    EXPECT_TRUE(written().empty());
  }
}

TEST_F(Launch, AnExportThatNeedsAGpuDoesNotStartWithoutADriver) {
  for (const std::string memory : {"dmabuf", "vulkan"}) {
    const Launched launched = launch(
        "videotestsrc num-buffers=1 ! cameoexport memory=" + memory + " ! fakesink", no_driver());
    EXPECT_EQ(launched.status, kFailedToStart);
    EXPECT_THAT(launched.output, HasSubstr("memory=system"));
  }
}

TEST_F(Launch, AutoWithoutADriverRunsOnTheCpu) {
  ASSERT_EQ(run("cameosegment ! cameocomposite", no_driver()).status, 0);
  EXPECT_TRUE(written() == bytes_of(process(kCpu.chain(), frame_of(encode(astronaut(), "RGB")))));
}

TEST_F(Launch, ModelsThatWereNeverFetchedAreAnErrorThatNamesTheCure) {
  const std::string& empty = scratch_.folder();
  const Launched launched = run(kCpu.chain(), {"CAMEO_MODEL_DIR=" + empty, "XDG_DATA_HOME=" + empty,
                                               "XDG_DATA_DIRS=" + empty});
  EXPECT_EQ(launched.status, kFailedToStart);
  EXPECT_THAT(launched.output, AllOf(HasSubstr("selfie_segmentation.tflite"), HasSubstr(empty),
                                     HasSubstr("tools/fetch-models")));
  EXPECT_TRUE(written().empty());
}

TEST_F(Launch, ModelsAreFoundInTheUsersAndTheSystemsDataFolders) {
  std::filesystem::create_directories(scratch_.path("data/cameo/models"));
  std::filesystem::copy(model_path("selfie_segmentation"), scratch_.path("data/cameo/models"));
  const std::string& empty = scratch_.folder();
  for (const std::string variable : {"XDG_DATA_HOME=", "XDG_DATA_DIRS="}) {
    EXPECT_EQ(run(kCpu.chain(), {"CAMEO_MODEL_DIR=" + empty, "XDG_DATA_HOME=" + empty,
                                 "XDG_DATA_DIRS=" + empty, variable + scratch_.path("data")})
                  .status,
              0)
        << variable;
  }
}

TEST_F(Launch, TheSegmenterAloneHandsOnADecodersBytes) {
  CAMEO_NEED_FILE(book());
  EXPECT_TRUE(bytes_of(first_frame(decoded(book()) + " ! " + kCpu.segment())) ==
              bytes_of(first_frame(decoded(book()))));
}

TEST_F(Launch, ASeekInAClipGivesTheFrameThatPlayingGives) {
  CAMEO_NEED_FILE(book());
  // Smoothing, zoom and refining depend on the frames before.
  Pipeline pipeline(decoded(book()) + " ! " + kCpu.segment("smoothing=0 zoom=false") + " ! " +
                    kCpu.composite("refine=false") + " ! " + kSink + " max-buffers=1");
  const GstClockTime start = pipeline.pull().value().buffer->pts;
  for (int i = 0; i < 10; ++i) ASSERT_TRUE(pipeline.pull());
  const Frame played = pipeline.pull().value();
  pipeline.settle();
  ASSERT_TRUE(gst_element_seek_simple(
      pipeline.get(), GST_FORMAT_TIME,
      static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
      static_cast<gint64>(played.buffer->pts - start + GST_MSECOND)));
  EXPECT_EQ(difference(picture_of(pipeline.pull().value()), picture_of(played)), 0);
}

TEST(Properties, HaveTheDocumentedDefaults) {
  const Pipeline pipeline("cameosegment name=segment ! cameocomposite name=composite");
  const auto value = [&](const char* element, const char* property) {
    GValue read = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(pipeline.element(element)), property, &read);
    std::string text = take_string(gst_value_serialize(&read));
    g_value_unset(&read);
    return text;
  };
  for (const char* element : {"segment", "composite"}) {
    EXPECT_EQ(value(element, "backend"), "auto");
    EXPECT_EQ(value(element, "threads"), "0");
    EXPECT_EQ(value(element, "qos"), "true");
  }
  EXPECT_EQ(value("segment", "model"), "auto");
  EXPECT_EQ(value("segment", "smoothing"), "0.69999999999999996");
  EXPECT_EQ(value("segment", "zoom"), "true");
  EXPECT_EQ(value("composite", "mode"), "blur");
  EXPECT_EQ(value("composite", "blur-sigma"), "12");
  EXPECT_EQ(value("composite", "color"), std::to_string(0xff00ff00U));
  EXPECT_EQ(value("composite", "refine"), "true");
  EXPECT_EQ(value("composite", "on-missing-mask"), "hide");
  EXPECT_EQ(value("composite", "key-range"), "auto");
  EXPECT_EQ(value("composite", "light-wrap"), "0");
  for (const char* flag : {"invert", "premultiply", "bypass"}) {
    EXPECT_EQ(value("composite", flag), "false") << flag;
  }
}

}  // namespace
}  // namespace cameo::test
