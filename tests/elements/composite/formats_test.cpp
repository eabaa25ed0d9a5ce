// What cameocomposite promises in every format.
#include <opencv2/imgproc.hpp>

#include "tests/elements/composite/studio.h"

namespace cameo::test {
namespace {

const cv::Size kSize{98, 56};
const cv::Rect kBox(24, 12, 52, 44);

// Saturated colours beside black and white are the first to become illegal.
cv::Mat3b bars(cv::Size size) {
  cv::Mat3b rgb(size);
  for (int x = 0; x < size.width; ++x) {
    const int bar = x * 8 / size.width;
    rgb.col(x) = cv::Vec3b(255 * (bar & 1), 255 * (bar >> 1 & 1), 255 * (bar >> 2));
  }
  return rgb;
}

cv::Mat1f soft_mask() {
  cv::Mat1f mask;
  cv::blur(box_mask(kSize, kBox), mask, {7, 7});
  return mask;
}

// A compositor with a picture on its background pad, and whatever follows it.
class Desk {
 public:
  explicit Desk(const std::string& chain) : pipeline(fed(chain)), feeder_(pipeline, "background") {
    pipeline.play();
    feeder_.send(at(0, frame_of(encode(bars({64, 40}), "RGB"))));
    feeder_.event(gst_event_new_eos());
  }

  DeepPicture draw(const std::string& mode, const DeepPicture& picture, const cv::Mat1f& mask) {
    pipeline.set("composite", "mode", mode);
    return deep_picture_of(
        pipeline.process(with_mask(at(frames_++ * GST_SECOND / 30, frame_of(picture)), mask)));
  }

  Pipeline pipeline;

 private:
  Feeder feeder_;
  int frames_ = 0;
};

const std::array kModes{"blur", "color", "replace", "pixelate"};
constexpr const char* kStrong = "blur-sigma=60 block-size=150 light-wrap=0.5";

using EveryFormat = BackendTest;
CAMEO_ON_CPU_AND_VULKAN(EveryFormat);

TEST_P(EveryFormat, KeepsPixelsUnderAFullMaskAndInBypassBitForBit) {
  Desk desk(backend().composite("blur-sigma=60 block-size=150"));
  int turn = 0;
  for (const std::string& format : every_format()) {
    DeepPicture picture = deep_noise(format, kSize, "bt709");
    for (const char* mode : kModes) {
      SCOPED_TRACE(format + ", " + mode);
      picture.scan = ++turn % 3 == 0 ? Scan::interleaved : Scan::progressive;
      EXPECT_EQ(difference(desk.draw(mode, picture, uniform_mask(1)), picture), 0);
    }
    desk.pipeline.set("composite", "bypass", "true");
    EXPECT_EQ(difference(desk.draw("color", picture, uniform_mask(0)), picture), 0) << format;
    desk.pipeline.set("composite", "bypass", "false");
  }
}

using EveryFormatOnVulkan = BackendTest;
CAMEO_ON_EVERY_DRIVER(EveryFormatOnVulkan);

TEST_P(EveryFormatOnVulkan, AgreesWithTheCpuWithinOneCodeOfEightBits) {
  CAMEO_NEED_FILE(astronaut_path());
  const cv::Mat3b scene = astronaut(kSize);
  Desk cpu(kCpu.composite(kStrong));
  Desk gpu(backend().composite(kStrong));
  int turn = 0;
  for (const std::string mode : {"blur", "color", "replace", "pixelate", "mask", "alpha"}) {
    for (const std::string& format : every_format()) {
      DeepPicture picture = deep_encode(scene, format, "bt709");
      picture.scan = ++turn % 5 == 0 ? Scan::interleaved : Scan::progressive;
      // Straight colour leaps to black where alpha rounds to 0.
      for (Desk* desk : {&cpu, &gpu}) desk->pipeline.set("composite", "premultiply", "true");
      const DeepPicture expected = cpu.draw(mode, picture, soft_mask());
      EXPECT_LE(difference(gpu.draw(mode, picture, soft_mask()), expected),
                1 << (depth_of(expected.format) - 8))
          << format << ", " << mode;
    }
  }
}

TEST_P(EveryFormat, KeepsLegalVideoLegal) {
  Desk desk(backend().composite(kStrong) +
            " ! cameocheck name=check backend=cpu checks=illegal-value+out-of-gamut");
  cv::Mat3b scene;
  cv::flip(bars({96, 8}), scene, 1);
  cv::resize(scene.t(), scene, kSize, 0, 0, cv::INTER_LINEAR);
  cv::blur(scene, scene, {1, 9});
  for (const std::string& format : every_format()) {
    for (const char* mode : kModes) {
      desk.draw(mode, deep_encode(scene, format, "bt709"), soft_mask());
      ASSERT_EQ(desk.pipeline.stats("check").count("findings"), 0U) << format << ", " << mode;
    }
  }
  // The checker does see what is not.
  desk.draw("blur", deep_flat("NV12", kSize, {235, 16, 240}, "bt709"), uniform_mask(1));
  desk.pipeline.end();
  desk.pipeline.drain();
  EXPECT_GT(desk.pipeline.stats("check").count("findings"), 0U);
}

TEST_P(EveryFormat, LeavesTheBlackAroundAWhiteFigureBlack) {
  cv::Mat3b scene(90, 160, cv::Vec3b::all(0));
  cv::circle(scene, {81, 50}, 29, cv::Scalar::all(255), cv::FILLED);
  cv::Mat1f mask;
  cv::resize(cv::Mat1f(encode(scene, "RGB").components[0]) / 255, mask, {64, 36}, 0, 0,
             cv::INTER_AREA);
  const cv::Mat1b black = encode(scene, "RGB").components[0] == 0;
  Desk desk(backend().composite("blur-sigma=72"));
  for (const std::string& format : every_format()) {
    const DeepPicture picture = deep_encode(scene, format, "bt709");
    EXPECT_LE(difference(desk.draw("blur", picture, mask), picture, black),
              2 << (depth_of(format) - 8))
        << format;
  }
}

TEST_P(EveryFormat, HasTheExactKeyColourInEveryMatrixAndRange) {
  Desk desk(backend().composite("color=0xff00b140"));
  const cv::Mat3b green(kTiny, {0x00, 0xb1, 0x40});
  for (const char* format : {"NV12", "Y444", "P010_10LE", "v210"}) {
    for (const char* colorimetry : {"bt601", "bt709", kMatrix2020, kFull601, kFull709, "1:6:0:0"}) {
      EXPECT_EQ(
          difference(desk.draw("color", deep_noise(format, kTiny, colorimetry), uniform_mask(0)),
                     deep_encode(green, format, colorimetry)),
          0)
          << format << ", " << colorimetry;
    }
  }
}

TEST_P(EveryFormat, InvertHidesThePeopleAndFailsClosed) {
  Pipeline pipeline(fed(backend().composite("mode=color color=0xff070707 invert=true")));
  EXPECT_EQ(code_of(pipeline.process(nobody(0))), 255);
  EXPECT_EQ(code_of(pipeline.process(with_mask(shade(255, 1), uniform_mask(1)))), 7);
  EXPECT_EQ(code_of(pipeline.process(shade(255, 2))), 7);
}

TEST_P(EveryFormat, PixelatesIntoBlocksOfTheirMeanColour) {
  Desk desk(backend().composite());
  const DeepPicture picture = deep_noise("RGB", {96, 108});
  for (const int side : {4, 12}) {
    desk.pipeline.set("composite", "block-size", std::to_string(10 * side));
    cv::Mat1w expected;
    cv::resize(picture.components[0], expected, picture.size() / side, 0, 0, cv::INTER_AREA);
    cv::resize(expected, expected, picture.size(), 0, 0, cv::INTER_NEAREST_EXACT);
    const DeepPicture out = desk.draw("pixelate", picture, uniform_mask(0));
    EXPECT_LE(cv::norm(out.components[0], expected, cv::NORM_INF), 1) << side;
  }
}

}  // namespace
}  // namespace cameo::test
