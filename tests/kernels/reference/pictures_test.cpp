// Holds the reference's picture commands to OpenCV, and to cases worked out by hand.
#include <opencv2/imgproc.hpp>

#include "kernels/reference/reference.h"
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

Grid grid_of(const cv::Mat& matrix) { return {borrow(matrix), {matrix.cols, matrix.rows}}; }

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

cv::Mat resized(const cv::Mat& matrix, Size size, int method = cv::INTER_LINEAR) {
  cv::Mat result;
  cv::resize(matrix, result, {size.width, size.height}, 0, 0, method);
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
  reference::run(Sample{frame, borrow(quads), 0, size});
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

// OpenCV rounds positions to 1/32 of a pixel, on which these all lie.
TEST(ReferenceJoinMask, WarpsAsOpenCvDoes) {
  cv::Mat from = random_matrix({20, 16}, CV_32FC1, 1);
  // The two treat the mask's own edge differently.
  cv::rectangle(from, {0, 0, from.cols, from.rows}, 0);
  const Affine m{0.75, -0.25, 1.5, 0.375, 0.5, -4.25};
  const cv::Mat actual(31, 33, CV_32FC1);
  reference::run(JoinMask{grid_of(from), grid_of(actual), m, true});

  // OpenCV's pixel centres are whole numbers.
  const cv::Matx23d centred(m.xx, m.xy, m.x0 + (m.xx + m.xy - 1) / 2, m.yx, m.yy,
                            m.y0 + (m.yx + m.yy - 1) / 2);
  cv::Mat expected;
  cv::warpAffine(from, expected, centred, actual.size(), cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
  EXPECT_TRUE(matches(actual, expected, {4 * kEpsilon}));
}

TEST(ReferenceJoinMask, CleansSharesSoftensItsEdgeAndKeepsTheLarger) {
  const Grid from{on_host(Floats{7, kNan, -1, 1}), {4, 1}};
  const Grid to{on_host(Floats(6, 0.125F)), {6, 1}};
  reference::run(JoinMask{from, to, {.x0 = -0.75}, false});
  EXPECT_TRUE(agree(floats_of(to.buffer), Floats{0.25F, 0.75F, 0.125F, 0.25F, 0.75F, 0.125F}));
}

TEST(ReferenceShrink, AveragesAsOpenCvDoes) {
  const Size size{48, 32};
  const cv::Mat rgb = random_matrix(size, CV_8UC3, 256);
  for (int cell = 1; cell <= Shrink::kMaxCell; cell *= 2) {
    const Size count = cells_of(size, cell);
    const cv::Mat cells(count.height, count.width, CV_32FC4);
    reference::run(Shrink{
        frame_of(borrow(rgb), "RGB", size), {on_host(Floats{0}), {1, 1}}, cell, grid_of(cells)});
    const double weight = cell * cell * double{Shrink::weight(0)};
    EXPECT_TRUE(matches(without_fourth(cells),
                        as_floats(resized(as_floats(rgb), count, cv::INTER_AREA), weight),
                        {0, 4 * kEpsilon}))
        << cell;
  }
}

TEST(ReferenceShrink, WeighsACellByItsPixelsAndItsLargestShare) {
  const Frame frame = frame_of(on_host(Bytes{10, 20, 30, 100, 110, 200, 210}), "I420", {3, 1});
  const Grid cells{allocate_host(cell_bytes({2, 1})), {2, 1}};
  reference::run(Shrink{frame, {on_host(Floats{kNan, 0.5F, 2}), {3, 1}}, 2, cells});
  const float half = 2 * (1 / 256.0F + 1e-5F);
  const float least = 1e-5F;
  EXPECT_TRUE(agree(
      floats_of(cells.buffer),
      Floats{15 * half, 100 * half, 200 * half, half, 30 * least, 110 * least, 210 * least, least},
      {0, 2 * kEpsilon}));
}

TEST(ReferenceBlur, IsOpenCvsGaussianDividedByThatOfTheWeights) {
  const Size size{29, 17};
  for (const float sigma : {0.4F, 1.0F, 2.5F, 12.0F}) {
    const cv::Mat cells = random_matrix(size, CV_32FC4, 1);
    const Blur blur{grid_of(cells), allocate_host(cell_bytes(size)), sigma};
    const int side = 2 * static_cast<int>(std::ceil(3 * sigma)) + 1;
    cv::Mat_<cv::Vec4f> expected;
    cv::GaussianBlur(cells, expected, {side, side}, sigma, sigma, cv::BORDER_CONSTANT);
    for (cv::Vec4f& cell : expected) cell *= 1 / cell[3];
    reference::run(blur);
    EXPECT_TRUE(matches(cells, expected, {0, 16 * kEpsilon})) << sigma;
  }
}

TEST(ReferenceBlend, EnlargesMaskAndCellsAsOpenCvDoes) {
  const Size size{40, 24};
  const cv::Mat mask = random_matrix({7, 9}, CV_32FC1, 1);
  const cv::Mat cells = random_matrix(cells_of(size, 4), CV_32FC4, 255);
  const cv::Mat front = random_matrix(size, CV_8UC3, 256);
  const cv::Mat actual(size.height, size.width, CV_8UC3);
  reference::run(Blend{frame_of(borrow(actual), "RGB", size), grid_of(mask),
                       frame_of(borrow(front), "RGB", size), grid_of(cells), 4});

  const cv::Mat stretched = (resized(mask, size) - 0.5) * Blend::kContrast + 0.5;
  const cv::Mat share = converted(cv::min(cv::max(stretched, 0), 1), cv::COLOR_GRAY2RGB);
  const cv::Mat back = resized(without_fourth(cells), size);
  const cv::Mat expected = back + share.mul(as_floats(front) - back);
  EXPECT_TRUE(matches(actual, expected, {0.5F + 255 * kOpenCvResize.absolute}));
}

TEST(ReferenceBlend, ReadsTheMaskWhereTheChromaLies) {
  const auto blended = [](bool cosited) {
    const BufferPtr codes = allocate_host(4);
    reference::run(Blend{frame_of(codes, "YUY2", {2, 1}, {.cosited_x = cosited}),
                         {on_host(Floats{1, 0}), {2, 1}},
                         Codes{200, 100, 50},
                         Codes{10, 20, 30}});
    return Bytes(bytes_of(codes).begin(), bytes_of(codes).end());
  };
  EXPECT_EQ(blended(false), (Bytes{200, 60, 10, 40}));
  EXPECT_EQ(blended(true), (Bytes{200, 100, 10, 50}));
}

TEST(ReferenceBlend, CellsLeaveAlphaAloneAndAColourDoesNot) {
  const Frame to = frame_of(allocate_host(4), "ARGB", {1, 1});
  const Frame front = frame_of(on_host(Bytes{77, 1, 2, 3}), "ARGB", {1, 1});
  const Grid mask{on_host(Floats{0}), {1, 1}};
  const Grid cells{on_host(Floats{10.4F, 20.6F, 30, 1}), {1, 1}};
  reference::run(Blend{to, mask, front, cells});
  EXPECT_TRUE(same_bytes(bytes_of(to.planes[0].buffer), Bytes{77, 10, 21, 30}));
  reference::run(Blend{to, mask, front, Codes{4, 5, 6, 7}});
  EXPECT_TRUE(same_bytes(bytes_of(to.planes[0].buffer), Bytes{7, 4, 5, 6}));
}

}  // namespace
}  // namespace cameo::test
