// choke and feather, held to the distance of each pixel from a disc's outline.
#include <opencv2/imgproc.hpp>

#include "tests/elements/composite/studio.h"

namespace cameo::test {
namespace {

// Half of 1080 lines, so that a property of 20 is 10 pixels.
const cv::Size kSize{320, 540};
const cv::Point kCentre{160, 270};
constexpr int kRadius = 100;

cv::Mat1f disc() {
  cv::Mat1f mask(kSize, 0.0F);
  cv::circle(mask, kCentre, kRadius, 1, cv::FILLED);
  return mask;
}

Frame white() { return frame_of(flat("GRAY8", kSize, {255})); }

// Returns the least and the largest distance from the centre of the pixels that are set.
std::pair<double, double> radii_of(const cv::Mat1b& set) {
  std::vector<cv::Point> points;
  cv::findNonZero(set, points);
  std::pair<double, double> radii{1e9, 0};
  for (const cv::Point& point : points)
    radii = {std::min(radii.first, cv::norm(point - kCentre)),
             std::max(radii.second, cv::norm(point - kCentre))};
  return radii;
}

class Outline : public BackendTest {
 protected:
  static cv::Mat1b result(const std::string& properties, const cv::Mat1f& mask = disc()) {
    return picture_of(
               process(backend().composite("refine=false " + properties), with_mask(white(), mask)))
        .components[0];
  }
};
CAMEO_ON_CPU_AND_VULKAN(Outline);

TEST_P(Outline, MovesByTheChokeInEveryDirection) {
  for (const int choke : {20, 5, -20}) {
    const cv::Mat1b mask = result("mode=mask choke=" + std::to_string(choke));
    // A pixel for the disc's own steps, and 9% for the octagon.
    const double tolerance = 1 + 0.09 * std::abs(choke) / 2;
    EXPECT_NEAR(radii_of(mask > 127).second, kRadius - choke / 2.0, tolerance) << choke;
    EXPECT_NEAR(radii_of(mask <= 127).first, kRadius - choke / 2.0, tolerance) << choke;
  }
}

TEST_P(Outline, IsNotChokedAwayFromThePicturesEdge) {
  EXPECT_EQ(cv::countNonZero(result("mode=mask choke=30 feather=30", uniform_mask(1)) != 255), 0);
}

TEST_P(Outline, FeathersToBothSidesAndStaysInPlace) {
  const cv::Mat1b row =
      result("mode=mask feather=20").row(kCentre.y).colRange(kCentre.x, kSize.width);
  EXPECT_EQ(row(kRadius - 11), 255);
  EXPECT_LT(row(kRadius - 6), 245);
  EXPECT_NEAR(row(kRadius), 128, 20);
  EXPECT_GT(row(kRadius + 6), 10);
  EXPECT_EQ(row(kRadius + 11), 0);
  EXPECT_TRUE(std::is_sorted(row.begin(), row.end(), std::greater()));
}

TEST_P(Outline, IsTheSameOnTheKeyPadAndForAnOutsideKey) {
  const std::string shape = "choke=12 feather=9";
  const cv::Mat1b expected = result("mode=mask " + shape);
  Pipeline pipeline(fed(backend().composite("mode=color " + shape + kPatient) + " ! queue") +
                    kKeySink);
  Feeder key(pipeline, "mask");
  pipeline.play();
  Picture given = flat("GRAY8", kSize, {0});
  disc().convertTo(given.components[0], CV_8U, 255);
  key.send(at(0, frame_of(given)));
  pipeline.push(at(0, white()));
  EXPECT_LE(
      cv::norm(picture_of(pipeline.pull("key").value()).components[0], expected, cv::NORM_INF), 1);
}

TEST_P(Outline, NeverUncoversAHiddenPerson) {
  for (const char* shape : {"choke=40", "feather=40", "choke=40 feather=3"}) {
    const cv::Mat1b shown = result(std::string("mode=color color=0xff000000 invert=true ") + shape);
    EXPECT_EQ(cv::countNonZero(shown & (disc() > 0)), 0) << shape;
    EXPECT_EQ(shown(0, 0), 255) << shape;
  }
}

TEST_P(Outline, KeepsTheFieldsApart) {
  cv::Mat1f top_field = disc();
  for (int y = 1; y < kSize.height; y += 2) top_field.row(y) = 0;
  Picture woven = flat("GRAY8", kSize, {255});
  woven.scan = Scan::interleaved;
  const cv::Mat1b mask =
      picture_of(process(backend().composite("refine=false mode=mask choke=20 feather=8"),
                         with_mask(frame_of(woven), top_field)))
          .components[0];
  EXPECT_EQ(mask(kCentre), 255);
  EXPECT_EQ(cv::countNonZero(mask.row(kCentre.y + 1)), 0);
}

TEST(AlphaIntoAConverter, WarnsIfItIsDropped) {
  for (const auto& [format, warnings] : {std::pair("I420", 1U), {"BGRA", 0U}}) {
    Pipeline pipeline(
        fed(kCpu.composite("mode=alpha") + " ! videoconvert ! video/x-raw,format=" + format));
    pipeline.process(nobody(0));
    EXPECT_THAT(warnings_of(pipeline),
                testing::AllOf(testing::SizeIs(warnings),
                               testing::Each(testing::HasSubstr("cameo apply"))));
  }
}

}  // namespace
}  // namespace cameo::test
