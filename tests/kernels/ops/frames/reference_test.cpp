// Holds the reference's picture commands to OpenCV, and to cases worked out by hand.
#include <opencv2/imgproc.hpp>

#include "kernels/ops/backends.h"
#include "kernels/ops/frames/commands.h"
#include "tests/support/buffers.h"
#include "tests/support/checks.h"
#include "tests/support/random.h"

namespace cameo::test {
namespace {

using Bytes = std::vector<uint8_t>;
using Floats = std::vector<float>;

constexpr Colorimetry kBt601{0.299, 0.114, false};

// OpenCV keeps a position of up to 64 in one float.
constexpr Tolerance kOpenCvResize{64 * kEpsilon};

cv::Mat random_matrix(Size size, int type, double largest) {
  cv::Mat matrix(size.height, size.width, type);
  cv::RNG(1).fill(matrix, cv::RNG::UNIFORM, 0, largest);
  return matrix;
}

BufferPtr borrow(const cv::Mat& matrix) {
  return borrow_host(matrix.data, matrix.total() * matrix.elemSize(),
                     std::make_shared<cv::Mat>(matrix));
}

// The planes follow each other without padding.
Frame frame_of(const BufferPtr& buffer, const char* format, Size size, Colorimetry colours = {}) {
  Frame frame{{find_format(format), size, colours}};
  size_t offset = 0;
  for (int plane = 0; plane < frame.format->plane_count(); ++plane) {
    const PlaneLayout layout = frame.format->layout(plane);
    frame.planes[plane] = {buffer, offset, layout.row_bytes(size)};
    offset += static_cast<size_t>(layout.row_bytes(size)) * layout.rows(size);
  }
  frame.check();
  return frame;
}

cv::Mat as_floats(const cv::Mat& matrix, double scale = 1) {
  cv::Mat floats;
  matrix.convertTo(floats, CV_32F, scale);
  return floats;
}

cv::Mat resized(const cv::Mat& matrix, Size size) {
  cv::Mat result;
  cv::resize(matrix, result, {size.width, size.height});
  return result;
}

cv::Mat converted(const cv::Mat& matrix, int conversion) {
  cv::Mat result;
  cv::cvtColor(matrix, result, conversion);
  return result;
}

cv::Mat without_fourth(const cv::Mat& quads) { return converted(quads, cv::COLOR_RGBA2RGB); }

testing::AssertionResult matches(const cv::Mat& actual, const cv::Mat& expected,
                                 Tolerance allowed) {
  return agree(floats_of(borrow(as_floats(actual))), floats_of(borrow(as_floats(expected))),
               allowed);
}

cv::Mat sampled(const Frame& frame, Size size) {
  const cv::Mat quads(size.height, size.width, CV_32FC4);
  reference::run(SampleRegion{frame, borrow(quads), 0, size, Affine::stretch(size, frame.size)});
  return without_fourth(quads);
}

TEST(ReferenceSample, ResizesAsOpenCvDoes) {
  const Size size{37, 23};
  const cv::Mat bgra = random_matrix(size, CV_8UC4, 256);
  const cv::Mat rgb = as_floats(converted(bgra, cv::COLOR_BGRA2RGB), 1 / 255.0);
  for (const Size to : {size, Size{16, 9}, Size{64, 50}, Size{1, 1}}) {
    EXPECT_TRUE(
        matches(sampled(frame_of(borrow(bgra), "BGRA", size), to), resized(rgb, to), kOpenCvResize))
        << to.width;
  }
}

// OpenCV repeats chroma where Cameo interpolates it, so each picture here has one chroma.
TEST(ReferenceSample, ConvertsYuvAsOpenCvDoes) {
  struct Layout {
    const char* format;
    int conversion;
    int rows;
    int type;
    std::string bytes;
  };
  const Size size{4, 2};
  const Layout layouts[] = {{"NV12", cv::COLOR_YUV2RGB_NV12, 3, CV_8UC1, "YYYYYYYYUVUV"},
                            {"I420", cv::COLOR_YUV2RGB_I420, 3, CV_8UC1, "YYYYYYYYUUVV"},
                            {"YUY2", cv::COLOR_YUV2RGB_YUY2, 2, CV_8UC2, "YUYVYUYVYUYVYUYV"},
                            {"UYVY", cv::COLOR_YUV2RGB_UYVY, 2, CV_8UC2, "UYVYUYVYUYVYUYVY"}};
  for (const Layout& layout : layouts) {
    for (int seed = 0; seed < 50; ++seed) {
      Random random(seed);
      const Bytes chroma = random.bytes(2);
      const cv::Mat yuv(layout.rows, size.width, layout.type);
      for (size_t i = 0; i < layout.bytes.size(); ++i) {
        yuv.data[i] =
            layout.bytes[i] == 'Y' ? random.integer(16, 255) : chroma[layout.bytes[i] - 'U'];
      }
      // OpenCV rounds to codes, and its coefficients have three decimals.
      ASSERT_TRUE(matches(sampled(frame_of(borrow(yuv), layout.format, size, kBt601), size),
                          as_floats(converted(yuv, layout.conversion), 1 / 255.0), {0.8F / 255}))
          << layout.format << ", seed " << seed;
    }
  }
}

TEST(ReferenceSample, FollowsTheChromaSiting) {
  // With black luma and neutral U, red is 1.402 times V's excess.
  const auto excess = [](Size size, bool cosited_x, bool cosited_y) {
    const BufferPtr codes = on_host(Bytes{0, 0, 0, 0, 128, 128, 128, 228});
    const Frame frame = frame_of(codes, "I420", size, {0.299, 0.114, true, cosited_x, cosited_y});
    cv::Mat red;
    cv::extractChannel(sampled(frame, size), red, 0);
    return as_floats(red, 255 / 1.402);
  };
  const cv::Mat between(Floats{0, 25, 75, 100}, true);
  const cv::Mat cosited(Floats{0, 50, 100, 100}, true);
  const Tolerance allowed{4 * 255 * kEpsilon};
  EXPECT_TRUE(matches(excess({4, 1}, false, true), between, allowed));
  EXPECT_TRUE(matches(excess({4, 1}, true, false), cosited, allowed));
  EXPECT_TRUE(matches(excess({1, 4}, true, false), between, allowed));
  EXPECT_TRUE(matches(excess({1, 4}, false, true), cosited, allowed));
}

// The codes are those of SMPTE RP 219's 100% red in 10 bits, packed by hand.
TEST(ReferenceSample, ReadsEveryPackingOfTenBits) {
  constexpr uint16_t kY = 250;
  constexpr uint16_t kU = 409;
  constexpr uint16_t kV = 960;
  const std::pair<const char*, BufferPtr> frames[] = {
      {"I422_10LE", on_host(std::vector<uint16_t>{kY, kY, kU, kV})},
      {"P010_10LE", on_host(std::vector<uint16_t>{kY * 64, kY * 64, kU * 64, kV * 64})},
      {"v210", on_host(std::vector<uint32_t>{kU + kY * 1024 + kV * 1024 * 1024, kY})}};
  for (const auto& [format, codes] : frames) {
    const Frame frame = frame_of(codes, format, {2, 1}, {.full_range = false});
    EXPECT_TRUE(matches(sampled(frame, {2, 1}), cv::Mat3f(1, 2, {1, 0, 0}), {1 / 876.0F}))
        << format;
  }
}

TEST(ReferenceSample, GivesGrayNoColour) {
  const Frame frame = frame_of(on_host(Bytes{51}), "GRAY8", {1, 1});
  EXPECT_TRUE(matches(sampled(frame, {1, 1}), cv::Mat3f(1, 1, {0.2F, 0.2F, 0.2F}), {kEpsilon}));
}

}  // namespace
}  // namespace cameo::test
