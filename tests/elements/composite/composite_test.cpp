// The pictures that cameocomposite makes, from masks that the tests write.
#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"

namespace cameo::test {
namespace {

const cv::Size kOdd{321, 241};
const cv::Size kSmall{66, 34};

Picture composite(Pipeline& pipeline, const Picture& picture, const cv::Mat1f& mask) {
  return picture_of(pipeline.process(with_mask(frame_of(picture), mask)));
}

cv::Mat1f enlarged(const cv::Mat1f& mask, cv::Size size) {
  cv::Mat1f result;
  cv::resize(mask, result, size, 0, 0, cv::INTER_LINEAR);
  return result;
}

// The mean of the samples that exist, weighted by a Gaussian.
cv::Mat1f gaussian(const cv::Mat1b& component, double sigma_x, double sigma_y) {
  cv::Mat1f sum(component);
  cv::Mat1f weight(component.size(), 1.0F);
  cv::GaussianBlur(sum, sum, {}, sigma_x, sigma_y, cv::BORDER_CONSTANT);
  cv::GaussianBlur(weight, weight, {}, sigma_x, sigma_y, cv::BORDER_CONSTANT);
  cv::divide(sum, weight, sum);
  return sum;
}

double mean_error(const cv::Mat1b& actual, const cv::Mat1f& expected) {
  return cv::norm(cv::Mat1f(actual), expected, cv::NORM_L1) / static_cast<double>(actual.total());
}

class Composite : public BackendTest {
 protected:
  // With the masks as the tests write them.
  static std::string plain(const std::string& more = "") {
    return backend().composite("refine=false " + more);
  }
};
CAMEO_ON_EVERY_BACKEND(Composite);

TEST_P(Composite, KeepsThePersonBitForBitAndHidesTheRest) {
  const cv::Mat1f mask = box_mask({64, 48}, {16, 12, 32, 36});
  const cv::Mat1f alphas = enlarged(mask, kOdd);
  for (const std::string mode : {"blur", "color"}) {
    Pipeline pipeline(fed(plain("blur-sigma=30 mode=" + mode)));
    for (const std::string& format : all_formats()) {
      for (const char* colorimetry : {"bt709", kFullOnly}) {
        SCOPED_TRACE(testing::Message() << mode << ", " << format << ", " << colorimetry);
        const Picture picture = noise(format, kOdd, colorimetry);
        const Picture out = composite(pipeline, picture, mask);
        EXPECT_EQ(difference(out, picture, alphas >= 1), 0);
        for (int c = 0; c < 3; ++c) {
          cv::Scalar mean;
          cv::Scalar deviation;  // The noise's is 74.
          cv::meanStdDev(out.components[c].rowRange(0, 20), mean, deviation);
          EXPECT_LT(deviation[0], 12) << "component " << c;
        }
      }
    }
  }
}

TEST_P(Composite, KeepsAFlatPictureFlatUpToItsBorders) {
  cv::Mat1f mask(9, 16);
  cv::RNG(1).fill(mask, cv::RNG::UNIFORM, -0.5, 1.5);
  Pipeline pipeline(fed(plain()));
  for (const char* sigma : {"0", "12", "200"}) {
    pipeline.set("composite", "blur-sigma", sigma);
    for (const std::string& format : all_formats()) {
      for (const cv::Scalar& codes : {cv::Scalar(255, 0, 1, 77), cv::Scalar(3, 254, 129, 255)}) {
        const Picture picture = flat(format, {161, 121}, codes);
        EXPECT_EQ(difference(composite(pipeline, picture, mask), picture), 0)
            << format << ", sigma " << sigma << ", " << codes;
      }
    }
  }
}

TEST_P(Composite, BlursLikeOpenCvsGaussianWhereThereIsNoPerson) {
  CAMEO_NEED_FILE(astronaut_path());
  struct Case {
    const char* format;
    cv::Size size;
    double sigma;
  };
  Pipeline pipeline(fed(plain()));
  for (const Case& each :
       {Case{"NV12", {1920, 1080}, 12}, Case{"I420", {640, 480}, 12}, Case{"YUY2", {360, 640}, 40},
        Case{"RGB", kOdd, 6}, Case{"BGRx", kOdd, 12}, Case{"RGB", {480, 270}, 200}}) {
    pipeline.set("composite", "blur-sigma", std::to_string(each.sigma));
    const Picture picture = encode(astronaut(each.size), each.format);
    const Picture out = composite(pipeline, picture, uniform_mask(0));
    for (int c = 0; c < 3; ++c) {
      SCOPED_TRACE(testing::Message()
                   << each.format << each.size << ", sigma " << each.sigma << ", component " << c);
      const cv::Mat1b& component = picture.components[c];
      const auto expected = [&](double factor) {
        const double sigma = factor * each.sigma * each.size.height / 1080;
        return gaussian(component, sigma * component.cols / each.size.width,
                        sigma * component.rows / each.size.height);
      };
      const cv::Mat1f exact = expected(1);
      const double error = mean_error(out.components[c], exact);
      EXPECT_LE(error, 0.75);
      EXPECT_LE(cv::norm(cv::Mat1f(out.components[c]), exact, cv::NORM_INF), 8);
      if (c > 0) continue;
      EXPECT_LT(error, mean_error(out.components[c], expected(0.9)));
      EXPECT_LT(error, mean_error(out.components[c], expected(1.1)));
    }
  }
}

TEST_P(Composite, LeavesNoHaloAroundAWhiteFigureOnBlack) {
  const cv::Size size{640, 360};
  cv::Mat3b scene(size, cv::Vec3b::all(0));
  cv::circle(scene, {321, 130}, 61, cv::Scalar::all(255), cv::FILLED);
  cv::rectangle(scene, cv::Rect(203, 185, 235, 175), cv::Scalar::all(255), cv::FILLED);
  cv::Mat1f mask;
  cv::resize(cv::Mat1f(encode(scene, "RGB").components[0]) / 255, mask, {256, 144}, 0, 0,
             cv::INTER_AREA);
  const cv::Mat1b background = enlarged(mask, size) <= 0;

  Pipeline pipeline(fed(plain()));
  for (const char* sigma : {"12", "60"}) {
    pipeline.set("composite", "blur-sigma", sigma);
    for (const char* format : {"RGB", "NV12", "UYVY"}) {
      const Picture picture = encode(scene, format);
      EXPECT_LE(difference(composite(pipeline, picture, mask), picture, background), 1)
          << format << ", sigma " << sigma;
      // A plain blur shows what a halo would measure.
      EXPECT_GT(difference(composite(pipeline, picture, uniform_mask(0)), picture, background), 50);
    }
  }
}

TEST_P(Composite, BlurLeavesAlphaAlone) {
  Pipeline pipeline(fed(plain("blur-sigma=100")));
  for (const char* format : {"RGBA", "BGRA", "ARGB", "ABGR"}) {
    const Picture picture = noise(format, kSmall);
    const Picture out = composite(pipeline, picture, box_mask({8, 8}, {2, 2, 4, 4}));
    EXPECT_EQ(cv::norm(out.components[3], picture.components[3], cv::NORM_INF), 0) << format;
  }
}

TEST_P(Composite, KeyColoursAreThePublishedCodes) {
  struct Case {
    const char* colorimetry;
    cv::Size size;
    std::array<cv::Scalar, 3> codes;
  };
  // The red, green and blue of 100% colour bars.
  const std::array<cv::Scalar, 3> limited_601{{{81, 90, 240}, {145, 54, 34}, {41, 240, 110}}};
  const std::array<cv::Scalar, 3> limited_709{{{63, 102, 240}, {173, 42, 26}, {32, 240, 118}}};
  const std::array<cv::Scalar, 3> full_601{{{76, 85, 255}, {150, 44, 21}, {29, 255, 107}}};
  const std::array<cv::Scalar, 3> full_709{{{54, 99, 255}, {182, 30, 12}, {18, 255, 116}}};
  const std::array colours{"0xffff0000", "0xff00ff00", "0xff0000ff"};
  // Without a matrix in the caps, GStreamer's convention is BT.709 above 576 lines.
  const cv::Size tall{34, 720};

  Pipeline pipeline(fed(plain("mode=color")));
  for (const Case& each : {Case{"bt601", tall, limited_601}, Case{"bt709", kSmall, limited_709},
                           Case{kFull601, tall, full_601}, Case{kFull709, kSmall, full_709},
                           Case{kFullOnly, kSmall, full_601}, Case{kFullOnly, tall, full_709},
                           Case{"", kSmall, limited_601}, Case{"", tall, limited_709}}) {
    for (const std::string& format : kYuvFormats) {
      for (size_t i = 0; i < colours.size(); ++i) {
        pipeline.set("composite", "color", colours[i]);
        const Picture out =
            composite(pipeline, noise(format, each.size, each.colorimetry), uniform_mask(0));
        EXPECT_EQ(difference(out, flat(format, each.size, each.codes[i])), 0)
            << format << each.size << ", '" << each.colorimetry << "', " << colours[i];
        if (std::string(each.colorimetry) == kFullOnly) {
          // Stock elements would read that label as limited range, so the matrix is filled in.
          EXPECT_EQ(out.colorimetry, each.size == tall ? kFull709 : kFull601);
        } else if (*each.colorimetry != '\0') {
          EXPECT_EQ(out.colorimetry, each.colorimetry);
        }
      }
    }
  }
}

TEST_P(Composite, TheColoursAlphaAppliesOnlyToFormatsThatHaveOne) {
  Pipeline pipeline(fed(plain("mode=color color=0x80123456")));
  for (const std::string& format : kRgbFormats) {
    EXPECT_EQ(difference(composite(pipeline, noise(format, kSmall), uniform_mask(0)),
                         flat(format, kSmall, {0x12, 0x34, 0x56, 0x80})),
              0)
        << format;
  }
  pipeline.set("composite", "color", "0x0000ff00");
  EXPECT_EQ(difference(composite(pipeline, noise("NV12", kSmall, "bt709"), uniform_mask(0)),
                       flat("NV12", kSmall, {173, 42, 26})),
            0);
}

TEST_P(Composite, MixesByThePersonsAlpha) {
  Pipeline pipeline(fed(plain("mode=color color=0xff00c828")));
  const Picture out = composite(pipeline, flat("RGB", kSmall, {200, 0, 120}), uniform_mask(0.25));
  EXPECT_LE(difference(out, flat("RGB", kSmall, {50, 150, 60})), 1);
}

TEST_P(Composite, MaskModeRunsFromBlackToWhiteInTheFramesOwnFormat) {
  Pipeline pipeline(fed(plain("mode=mask")));
  for (const std::string& format : all_formats()) {
    for (const char* colorimetry : {"bt709", kFull601}) {
      for (const float alpha : {0.0F, 0.2F, 1.0F}) {
        const cv::Mat3b shade(kSmall, cv::Vec3b::all(cv::saturate_cast<uint8_t>(255 * alpha)));
        const Picture out =
            composite(pipeline, noise(format, kSmall, colorimetry), uniform_mask(alpha));
        EXPECT_EQ(difference(out, encode(shade, format, colorimetry)), 0)
            << format << ", " << colorimetry << ", " << alpha;
      }
    }
  }
}

TEST_P(Composite, GrayMaskIsEnlargedBilinearly) {
  cv::Mat1f mask(36, 64);
  cv::RNG(1).fill(mask, cv::RNG::UNIFORM, 0, 1);
  Pipeline pipeline(fed(plain("mode=mask") + kGray));
  for (const char* format : {"NV12", "YUY2", "BGRA"}) {
    for (const cv::Size size : {kOdd, cv::Size(64, 36), cv::Size(75, 300)}) {
      const Picture out = composite(pipeline, noise(format, size, "bt709"), mask);
      ASSERT_EQ(out.format, "GRAY8");
      // Half a code of rounding, and a little for OpenCV's single precision.
      EXPECT_LE(cv::norm(cv::Mat1f(out.components[0]), enlarged(mask, size) * 255, cv::NORM_INF),
                0.55)
          << format << size;
    }
  }
}

TEST_P(Composite, HidesEveryFrameThatHasNoMaskAndWarnsOnce) {
  const Picture picture = noise("NV12", kOdd, "bt709");
  for (const std::string mode : {"blur", "color", "mask"}) {
    SCOPED_TRACE(mode);
    Pipeline pipeline(fed(plain("mode=" + mode)));
    const Picture first = picture_of(pipeline.process(frame_of(picture)));
    const Picture hidden = composite(pipeline, picture, uniform_mask(0));
    const Picture shown = composite(pipeline, picture, uniform_mask(1));
    const Picture later = picture_of(pipeline.process(frame_of(picture)));
    EXPECT_GT(difference(hidden, shown), 100);
    EXPECT_EQ(difference(first, hidden), 0);
    EXPECT_EQ(difference(later, hidden), 0);

    const std::vector<Message> warnings = pipeline.messages(GST_MESSAGE_WARNING);
    ASSERT_EQ(warnings.size(), 1U);
    EXPECT_EQ(warnings[0].source, "composite");
    EXPECT_THAT(warnings[0].text, testing::HasSubstr("cameosegment"));
  }
}

TEST_P(Composite, FollowsItsPropertiesWhilePlaying) {
  const Picture picture = noise("RGB", kOdd);
  const cv::Mat1f nobody = uniform_mask(0);
  Pipeline pipeline(fed(plain()));
  const Picture blurred = composite(pipeline, picture, nobody);
  EXPECT_GT(difference(blurred, picture), 100);

  pipeline.set("composite", "mode", "color");
  EXPECT_EQ(difference(composite(pipeline, picture, nobody), flat("RGB", kOdd, {0, 255, 0})), 0);
  pipeline.set("composite", "mode", "mask");
  EXPECT_EQ(difference(composite(pipeline, picture, nobody), flat("RGB", kOdd, {0, 0, 0})), 0);
  pipeline.set("composite", "mode", "blur");
  pipeline.set("composite", "blur-sigma", "0");
  EXPECT_EQ(difference(composite(pipeline, picture, nobody), picture), 0);
  pipeline.set("composite", "blur-sigma", "12");
  EXPECT_EQ(difference(composite(pipeline, picture, nobody), blurred), 0);
  EXPECT_TRUE(pipeline.messages(GST_MESSAGE_WARNING).empty());
}

}  // namespace
}  // namespace cameo::test
