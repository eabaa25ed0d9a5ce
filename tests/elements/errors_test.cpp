// Bad input is a bus error that names its cause, and no frame gets past it.
#include <gmock/gmock.h>

#include <fstream>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/scratch.h"
#include "tests/support/files.h"

namespace cameo::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Picture picture() { return noise("NV12", {64, 48}); }
Frame masked() { return with_mask(frame_of(picture()), uniform_mask(1)); }

void shorten(const Frame& frame, gsize bytes) {
  gst_buffer_set_size(frame.buffer.get(),
                      static_cast<gssize>(gst_buffer_get_size(frame.buffer.get()) - bytes));
}

Message error_of(const std::string& chain, Frame frame = masked()) {
  Pipeline pipeline(fed(chain));
  pipeline.push(std::move(frame));
  return pipeline.error();
}

void expect_refusal(const Backend& backend, const std::string& model) {
  const Message error = error_of(backend.segment("model=" + in_quotes(model)));
  EXPECT_EQ(error.source, "segment");
  EXPECT_THAT(error.text, AllOf(HasSubstr(model), HasSubstr("tools/fetch-models")));
}

using Errors = BackendTestWithModels;
CAMEO_ON_EVERY_BACKEND(Errors);

TEST_P(Errors, MissingModel) {
  const Scratch scratch;
  expect_refusal(backend(), scratch.path("absent.tflite"));
  expect_refusal(backend(), scratch.folder());
}

TEST_P(Errors, TruncatedModel) {
  const Scratch scratch;
  const std::vector<char> whole = read_file<char>(model_path("selfie_segmentation"));
  for (const size_t size : {size_t{0}, size_t{7}, whole.size() / 2, whole.size() - 16}) {
    const std::string path = scratch.path(std::to_string(size) + ".tflite");
    std::ofstream(path, std::ios::binary).write(whole.data(), static_cast<std::streamsize>(size));
    expect_refusal(backend(), path);
  }
}

TEST_P(Errors, FileThatIsNoModel) { expect_refusal(backend(), astronaut_path()); }

TEST_P(Errors, ModelWithAnUnknownOperator) {
  const Scratch scratch;
  const std::vector<char> bytes = read_file<char>(model_path("selfie_segmentation"));
  std::string model(bytes.begin(), bytes.end());
  model.at(model.find("Convolution2DTransposeBias")) = 'K';
  const std::string path = scratch.path("unknown.tflite");
  std::ofstream(path, std::ios::binary) << model;
  expect_refusal(backend(), path);
  EXPECT_THAT(error_of(backend().segment("model=" + in_quotes(path))).text,
              HasSubstr("Konvolution2DTransposeBias"));
}

TEST_P(Errors, ModelThatMakesNoMask) {
  CAMEO_NEED_FILE(model_path("pose_detection"));
  expect_refusal(backend(), model_path("pose_detection"));
}

TEST_P(Errors, BufferThatIsAByteShort) {
  for (const std::string element : {"cameosegment", "cameocomposite"}) {
    Frame frame = masked();
    shorten(frame, 1);
    EXPECT_EQ(error_of(element + " name=tested " + backend().properties(), std::move(frame)).source,
              "tested")
        << element;
  }
}

class ErrorsOnCpu : public testing::Test {
  void SetUp() override { CAMEO_NEED_MODELS_AND_ASTRONAUT(); }
};

TEST_F(ErrorsOnCpu, BufferThatDoesNotHoldItsFrame) {
  const auto meta = [](const Frame& frame) {
    return gst_buffer_get_video_meta(frame.buffer.get());
  };
  struct Case {
    const char* name;
    bool padded;
    std::function<void(const Frame&)> damage;
  };
  const std::vector<Case> cases{
      {"empty", false,
       [](const Frame& frame) { gst_buffer_remove_all_memory(frame.buffer.get()); }},
      {"a byte short of its meta", true, [](const Frame& frame) { shorten(frame, 17); }},
      {"stride too large", true, [&](const Frame& frame) { meta(frame)->stride[0] = 4096; }},
      {"stride too small", true, [&](const Frame& frame) { meta(frame)->stride[0] = 8; }},
      {"offset too large", true, [&](const Frame& frame) { meta(frame)->offset[1] = G_MAXSIZE; }},
      {"meta too narrow", true, [&](const Frame& frame) { meta(frame)->width = 32; }},
  };
  Pipeline segment(fed(kCpu.segment("model=landscape")));
  Pipeline composite(fed(kCpu.composite()));
  for (const Case& each : cases) {
    for (Pipeline* pipeline : {&segment, &composite}) {
      const char* element = pipeline == &segment ? "segment" : "composite";
      SCOPED_TRACE(std::string(element) + ", " + each.name);
      Frame frame = each.padded ? padded_frame_of(picture(), 16) : frame_of(picture());
      each.damage(frame);
      pipeline->push(with_mask(std::move(frame), uniform_mask(1)));
      EXPECT_EQ(pipeline->error().source, element);
      pipeline->stop(GST_STATE_READY);
    }
  }
}

TEST_F(ErrorsOnCpu, TheElementWorksOnceTheCauseIsCured) {
  const Scratch scratch;
  Pipeline pipeline(fed(kCpu.segment("model=" + in_quotes(scratch.path("absent.tflite")))));
  pipeline.push(frame_of(picture()));
  EXPECT_EQ(pipeline.error().source, "segment");
  pipeline.stop();
  pipeline.set("segment", "model", "general");
  EXPECT_EQ(mask_of(pipeline.process(frame_of(picture()))).size(), cv::Size(256, 256));
}

TEST_F(ErrorsOnCpu, UnknownDeviceListsThoseThatExist) {
  CAMEO_NEED_BACKEND(kMainGpu);
  for (const char* element : {"cameosegment", "cameocomposite"}) {
    for (const char* backend : {"vulkan", "auto"}) {
      for (const char* device : {"Nonesuch", "99"}) {
        const std::string chain =
            std::string(element) + " backend=" + backend + " device=" + device;
        EXPECT_THAT(error_of(chain).text, AllOf(HasSubstr(device), HasSubstr(kMainGpu.device)))
            << chain;
      }
    }
  }
}

TEST_F(ErrorsOnCpu, OtherSizesAndFormatsAreNotNegotiated) {
  for (const std::string& element : {kCpu.segment(), kCpu.composite()}) {
    for (const Picture& bad :
         {flat("NV12", {8193, 2}, {}), flat("NV12", {2, 8193}, {}), flat("Y41B", {16, 16}, {})}) {
      EXPECT_THAT(error_of(element, frame_of(bad)).details, HasSubstr("not-negotiated"))
          << element << bad.format << bad.size();
    }
  }
}

TEST_F(ErrorsOnCpu, RefusedCapsAreReportedOnceForEachStart) {
  for (const std::string element :
       {"cameoimport", "cameosegment", "cameocomposite", "cameocheck", "cameoframe", "cameooverlay",
        "cameoexport", "cameoinfer model=landscape output=image"}) {
    Pipeline pipeline(fed(element + " name=tested backend=cpu"));
    for (const int starts : {1, 2}) {
      Frame frame = masked();
      frame.caps.reset(gst_caps_make_writable(frame.caps.release()));
      gst_caps_set_simple(frame.caps.get(), "interlace-mode", G_TYPE_STRING, "fields", nullptr);
      pipeline.push(std::move(frame));
      EXPECT_THAT(pipeline.error().text, HasSubstr("stores the fields apart")) << element;
      // The source gives up only after its last attempt.
      for (int waits = 0; pipeline.messages(GST_MESSAGE_ERROR).back().source != "in"; ++waits) {
        ASSERT_LT(waits, 60'000) << element;
        g_usleep(1000);
      }
      EXPECT_EQ(
          std::ranges::count(pipeline.messages(GST_MESSAGE_ERROR), "tested", &Message::source),
          starts)
          << element;
      pipeline.stop(GST_STATE_READY);
      pipeline.forget_error();
    }
  }
}

TEST_F(ErrorsOnCpu, OnlyMaskModeGivesGray) {
  // The refusal may come as early as the linking.
  EXPECT_THAT([] { process(kCpu.composite("mode=blur") + kGray, masked()); },
              testing::ThrowsMessage<std::runtime_error>(testing::ContainsRegex("negotiat|link")));
}

}  // namespace
}  // namespace cameo::test
