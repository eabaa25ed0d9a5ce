// The masks that cameosegment finds.
#include <iostream>

#include "tests/elements/segment/stage.h"
#include "tests/support/files.h"

namespace cameo::test {
namespace {

struct Model {
  std::string name;
  std::string file;
  std::string output;
  cv::Size size;
  double portrait_iou;
};

const Model kGeneral{"general", "selfie_segmentation", "activation_10", {256, 256}, 0.98};
const Model kLandscape{
    "landscape", "selfie_segmentation_landscape", "segment_back", {256, 144}, 0.975};

std::string plain_mask(const Backend& backend, const Model& model) {
  return backend.segment("smoothing=0 zoom=false model=" + model.name) + " ! " +
         backend.composite("mode=mask refine=false") + kGray;
}

cv::Mat1f segment(Pipeline& pipeline, const Picture& picture) {
  return mask_of(pipeline.process(frame_of(picture)));
}

cv::Mat1b gray(Pipeline& pipeline, const Picture& picture) {
  return picture_of(pipeline.process(frame_of(picture))).components[0];
}

using Segment = BackendTestWithModels;
CAMEO_ON_EVERY_BACKEND(Segment);

TEST_P(Segment, MatchesThePortraitsMaskThroughRgbAndNv12) {
  CAMEO_NEED_FILE(data_path("stills/portrait.jpg"));
  const cv::Mat3b portrait = load_rgb(data_path("stills/portrait.jpg"));
  cv::Mat1b blue;
  cv::extractChannel(load_rgb(data_path("stills/portrait_segmentation.png")), blue, 2);

  for (const Model& model : {kGeneral, kLandscape}) {
    Pipeline pipeline(fed(plain_mask(backend(), model)));
    for (const char* format : {"RGB", "NV12"}) {
      const double overlap = iou(gray(pipeline, encode(portrait, format)) > 127, blue > 127);
      std::cout << "IoU, " << model.name << ", " << format << ": " << overlap << '\n';
      EXPECT_GE(overlap, model.portrait_iou) << model.name << ", " << format;
    }
  }
}

TEST_P(Segment, GivesTflitesOutputForAFrameOfTheModelsSize) {
  for (const Model& model : {kGeneral, kLandscape}) {
    const std::string folder = data_path("tensors/" + model.file + "/");
    CAMEO_NEED_FILE(folder + "input.u8");
    const cv::Mat input(read_file<uint8_t>(folder + "input.u8"), true);
    const cv::Mat output(read_file<float>(folder + model.output + ".f32"), true);

    Pipeline pipeline(fed(backend().segment("model=" + model.name)));
    const cv::Mat1f mask = segment(pipeline, encode(input.reshape(3, model.size.height), "RGB"));
    ASSERT_EQ(mask.size(), model.size);
    EXPECT_LE(cv::norm(mask, output.reshape(1, model.size.height), cv::NORM_INF), 5e-4)
        << model.name;
  }
}

TEST_P(Segment, FindsTheAstronautInEveryFormat) {
  Pipeline pipeline(fed(backend().segment(kPlain)));
  const cv::Mat1f expected = segment(pipeline, encode(astronaut(), "RGB"));
  // The model on TFLite gives this mean, and the pose model finds her nose at (226, 129).
  EXPECT_NEAR(cv::mean(expected)[0], 0.54, 0.01);
  EXPECT_GT(expected(129 / 2, 226 / 2), 0.99);

  for (const std::string& format : kRgbFormats) {
    EXPECT_LE(cv::norm(segment(pipeline, encode(astronaut(), format)), expected, cv::NORM_INF),
              1e-4)
        << format;
  }
  for (const std::string& format : kYuvFormats) {
    EXPECT_GE(iou(segment(pipeline, encode(astronaut(), format)) > 0.5, expected > 0.5), 0.98)
        << format;
  }
}

TEST_P(Segment, TakesMatrixAndRangeFromTheCaps) {
  Pipeline pipeline(fed(backend().segment(kPlain)));
  const cv::Mat1f expected = segment(pipeline, encode(astronaut(), "RGB"));
  for (const char* colorimetry : {"bt601", "bt709", kFull601, kFull709}) {
    const Picture picture = encode(astronaut(), "YUY2", colorimetry);
    const double error = cv::norm(segment(pipeline, picture), expected, cv::NORM_L1);
    EXPECT_LT(error / expected.total(), 0.005) << colorimetry;
  }

  Picture picture = encode(astronaut(), "I420", kFull601);
  const cv::Mat1f full = segment(pipeline, picture);
  picture.colorimetry = kFullOnly;
  EXPECT_EQ(cv::norm(segment(pipeline, picture), full, cv::NORM_INF), 0);
  for (const char* wrong : {"bt601", kFull709}) {
    picture.colorimetry = wrong;
    EXPECT_GT(cv::norm(segment(pipeline, picture), full, cv::NORM_INF), 0.01) << wrong;
  }
}

TEST_P(Segment, StretchesTheFrameAsOpenCvDoes) {
  // Doubling by repetition and halving bilinearly is exact, and any shift would mix neighbours.
  const cv::Mat3b small = astronaut(kLandscape.size);
  cv::Mat3b large;
  cv::resize(small, large, {}, 2, 2, cv::INTER_NEAREST);
  Pipeline pipeline(fed(backend().segment(kPlain)));
  const cv::Mat1f expected = segment(pipeline, encode(small, "RGB"));
  EXPECT_LE(cv::norm(segment(pipeline, encode(large, "RGB")), expected, cv::NORM_INF), 1e-4);
}

TEST_P(Segment, LeavesTheFrameAsItIs) {
  const Picture picture = noise("NV12", {321, 241}, "bt709");
  const Frame sent = frame_of(picture);
  const Frame out = process(backend().segment(), at(GST_SECOND, frame_of(picture)));
  EXPECT_TRUE(gst_caps_is_equal(out.caps.get(), sent.caps.get()));
  EXPECT_EQ(out.buffer->pts, GST_SECOND);
  EXPECT_EQ(difference(picture_of(out), picture), 0);
}

using SegmentOnVulkan = BackendTestWithModels;
CAMEO_ON_EVERY_DRIVER(SegmentOnVulkan);

TEST_P(SegmentOnVulkan, PlainMaskIsWithinOneCodeOfTheCpus) {
  std::vector<Picture> pictures{encode(astronaut(), "RGB"), encode(astronaut({321, 241}), "NV12"),
                                encode(astronaut({640, 360}), "YUY2", kFull709)};
  if (const std::string path = data_path("stills/portrait.jpg"); std::filesystem::exists(path)) {
    pictures.push_back(encode(load_rgb(path), "NV12"));
  }
  for (const Model& model : {kGeneral, kLandscape}) {
    Pipeline cpu(fed(plain_mask(kCpu, model)));
    Pipeline vulkan(fed(plain_mask(backend(), model)));
    for (const Picture& picture : pictures) {
      SCOPED_TRACE(testing::Message() << model.name << ", " << picture.format << picture.size());
      const cv::Mat1b expected = gray(cpu, picture);
      EXPECT_GT(cv::mean(expected)[0], 50);
      EXPECT_LE(cv::norm(gray(vulkan, picture), expected, cv::NORM_INF), 1);
    }
  }
}

TEST_F(SegmentOnCpu, ChoosesTheModelByTheDisplayAspect) {
  struct Case {
    cv::Size size;
    int pixel_width;
    int pixel_height;
    const Model& model;
  };
  Pipeline pipeline(fed(kCpu.segment(kPlain)));
  for (const Case& each :
       {Case{{640, 480}, 1, 1, kGeneral}, Case{{642, 480}, 1, 1, kLandscape},
        Case{{360, 640}, 1, 1, kGeneral}, Case{{1280, 720}, 1, 1, kLandscape},
        Case{{720, 480}, 8, 9, kGeneral}, Case{{720, 576}, 64, 45, kLandscape}}) {
    Frame frame = frame_of(encode(astronaut(each.size), "NV12"));
    gst_caps_set_simple(frame.caps.get(), "pixel-aspect-ratio", GST_TYPE_FRACTION, each.pixel_width,
                        each.pixel_height, nullptr);
    EXPECT_EQ(mask_of(pipeline.process(std::move(frame))).size(), each.model.size) << each.size;
  }
}

TEST_F(SegmentOnCpu, FindsHerInTheStudioFormatsAndInFields) {
  Pipeline pipeline(fed(kCpu.segment(kPlain)));
  const cv::Mat1b expected = segment(pipeline, encode(astronaut(), "RGB")) > 0.5;
  for (const auto& formats : {kStudioFormats, kDeepFormats}) {
    for (const std::string& format : formats) {
      const DeepPicture picture = deep_encode(astronaut(), format);
      // Without colour the model does worse.
      const double least = format == "GRAY8" ? 0.8 : 0.98;
      EXPECT_GE(iou(mask_of(pipeline.process(frame_of(picture))) > 0.5, expected), least) << format;
      EXPECT_GE(iou(mask_of(pipeline.process(frame_of(weave(picture, picture)))) > 0.5, expected),
                least - 0.01)
          << format;
    }
  }
}

TEST_P(Segment, DoesNotSeeDetailThatIsFinerThanTheModelsPixels) {
  // Bilinear sampling would read only the middle of each three pixels, and so only the bright ones.
  const cv::Mat3b small = astronaut(kLandscape.size) * 0.5 + cv::Scalar::all(64);
  cv::Mat3b large;
  cv::resize(small, large, {}, 3, 3, cv::INTER_NEAREST);
  for (int x = 0; x < large.cols; ++x) {
    large.col(x) += cv::Scalar::all((x % 3 == 1 ? 60 : -30) * (x / 6 % 2));
  }
  Pipeline pipeline(fed(backend().segment(kPlain)));
  const cv::Mat1f expected = segment(pipeline, encode(small, "RGB"));
  EXPECT_LE(cv::norm(segment(pipeline, encode(large, "RGB")), expected, cv::NORM_INF), 1e-3);
}

TEST_F(SegmentOnCpu, TakesAModelByItsPath) {
  Pipeline named(fed(kCpu.segment("model=landscape")));
  Pipeline found(fed(kCpu.segment("model=" + in_quotes(model_path(kLandscape.file)))));
  const Picture picture = encode(astronaut(), "I420");
  const cv::Mat1f mask = segment(found, picture);
  ASSERT_EQ(mask.size(), kLandscape.size);
  EXPECT_EQ(cv::norm(mask, segment(named, picture), cv::NORM_INF), 0);
}

TEST_F(SegmentOnCpu, GivesTheSamePictureOnAnyNumberOfThreads) {
  const auto blurred = [](const std::string& threads) {
    return picture_of(process(kCpu.segment(threads) + " ! " + kCpu.composite(threads),
                              frame_of(encode(astronaut({641, 361}), "NV12"))));
  };
  const Picture expected = blurred("threads=1");
  for (const char* threads : {"threads=0", "threads=2", "threads=7"}) {
    EXPECT_EQ(difference(blurred(threads), expected), 0) << threads;
  }
}

}  // namespace
}  // namespace cameo::test
