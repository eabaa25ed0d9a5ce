// Holds the reference's composite commands to OpenCV, and to cases worked out by hand.
#include "kernels/ops/backends.h"

#include <opencv2/imgproc.hpp>

#include "kernels/vision/common/converter.h"
#include "tests/kernels/ops/composite/planes.h"
#include "tests/support/buffers.h"
#include "tests/support/checks.h"

namespace cameo::test {
namespace {

using Floats = std::vector<float>;

cv::Mat1f resized(const cv::Mat1f& matrix, Size size, int method = cv::INTER_LINEAR) {
  cv::Mat1f result;
  cv::resize(matrix, result, {size.width, size.height}, 0, 0, method);
  return result;
}

cv::Mat1f channel(const cv::Mat& cells, int index) {
  cv::Mat1f result;
  cv::extractChannel(cells, result, index);
  return result;
}

cv::Mat random_cells(Size size, double largest) {
  return random_floats({4 * size.width, size.height}, 0, largest).reshape(4);
}

Floats values_of(const cv::Mat1f& matrix) { return {matrix.begin(), matrix.end()}; }

cv::Mat1f row(const Floats& values) { return cv::Mat1f(values, true).t(); }

class ReferenceComposite : public testing::Test {
 protected:
  void run(const Command& command) { host_->submit({&command, 1}); }
  Backend& host() { return *host_; }

  Frame converted(const Frame& from, const FrameInfo& info, vision::Fit fit = vision::Fit::stretch,
                  Convert::Alpha alpha = Convert::Alpha::keep) {
    Frame to = blank(host(), info);
    std::vector<Command> commands;
    vision::Converter(host(), fit).convert(from, to, alpha, commands);
    host_->submit(commands);
    return to;
  }

  Frame gray(const cv::Mat1f& codes) {
    Frame frame = blank(host(), info_of("GRAY8", {codes.cols, codes.rows}));
    set_component(frame, 0, codes);
    return frame;
  }

 private:
  std::unique_ptr<Backend> host_ = reference::create_backend();
};

TEST_F(ReferenceComposite, FiltersAMatteAsOpenCvDoes) {
  using Kind = FilterMatte::Kind;
  const Matte from = matte_of(random_floats({37, 21}, 0, 1));
  const auto filtered = [&](Kind kind, int step_x, int step_y, int reach) {
    const Matte to = blank_matte(host(), from.size);
    run(FilterMatte{from, to, kind, step_x, step_y, reach});
    return alphas_in(to);
  };
  cv::Mat1f expected;
  cv::erode(alphas_in(from), expected, cv::Mat1b::eye(5, 5), {-1, -1}, 1, cv::BORDER_REPLICATE);
  EXPECT_EQ(distance(filtered(Kind::least, 1, 1, 32), expected), 0);
  cv::dilate(alphas_in(from), expected, cv::Mat1b({3, 1}, {1, 1, 1}));
  EXPECT_LE(distance(filtered(Kind::largest, 0, 1, 8), (expected + alphas_in(from)) / 2), 0.5);
  cv::filter2D(alphas_in(from), expected, -1, row({0.25, 1, 1, 1, 0.25}) / 3.5, {-1, -1}, 0,
               cv::BORDER_REPLICATE);
  EXPECT_LE(distance(filtered(Kind::mean, 1, 0, 20), expected), 0.51);
}

TEST_F(ReferenceComposite, UpsamplesAsOpenCvDoes) {
  const cv::Mat1f mask = random_floats({7, 9}, 0, 1);
  const Matte matte = blank_matte(host(), {50, 37});
  run(Upsample{grid_of(mask), matte, matte.size});
  // Five roundings to 15 bits, of 2 steps each at most.
  EXPECT_LE(distance(alphas_in(matte), resized(mask, matte.size) * Matte::kFull), 10);
}

TEST_F(ReferenceComposite, OnlyTilesThatReadAnUnsureValueAreEdges) {
  using Tile = Matte::Tile;
  const Matte matte = blank_matte(host(), {80, 1});
  cv::Mat1f mask(1, 80, 0.002F);
  mask(3) = kNan;
  mask(31) = 0.003F;
  mask.colRange(48, 80).setTo(0.998F);
  mask(50) = 7;
  mask(64) = 0.997F;
  run(Upsample{grid_of(mask), matte, matte.size});
  const std::vector wanted{Tile::background, Tile::edge, Tile::background, Tile::person,
                           Tile::edge};
  EXPECT_TRUE(same_bytes(bytes_of(matte.tiles), bytes_of(on_host(wanted))));
}

TEST_F(ReferenceComposite, AKeyRunsFromItsBlackToItsWhite) {
  const auto read = [&](const char* format, bool full, const Floats& codes) {
    const Frame key = blank(host(), info_of(format, {5, 1}, {.full_range = full}));
    set_component(key, 0, row(codes));
    const Matte matte = blank_matte(host(), key.size);
    run(ReadKey{key, matte});
    return values_of(alphas_in(matte));
  };
  EXPECT_EQ(read("GRAY8", true, {0, 1, 85, 254, 255}), (Floats{0, 257, 21845, 65278, 65535}));
  EXPECT_EQ(read("UYVY", false, {1, 16, 89, 235, 254}), (Floats{0, 0, 21845, 65535, 65535}));
  EXPECT_EQ(read("v210", false, {4, 64, 356, 940, 1019}), (Floats{0, 0, 21845, 65535, 65535}));
}

TEST_F(ReferenceComposite, DownsamplesAsOpenCvDoes) {
  const Frame frame = noise(host(), info_of("P010_10LE", {48, 32}));
  for (const Size cell : {Size{2, 2}, Size{4, 8}, Size{16, 2}, Size{16, 16}}) {
    const Size count = LowResPlane::count(frame.size, cell);
    const cv::Mat cells(count.height, count.width, CV_32FC4);
    run(Downsample{frame, std::nullopt, {grid_of(cells), cell}});
    for (int c = 0; c < 3; ++c) {
      EXPECT_LE(distance(channel(cells, c), resized(component(frame, c), count, cv::INTER_AREA)),
                1e-3);
    }
  }
}

TEST_F(ReferenceComposite, ALevelHasOpenCvsMeansToTheNearestCode) {
  for (const char* format : {"NV12", "BGRA", "v210"}) {
    const Frame frame = noise(host(), info_of(format, {48, 32}));
    const Frame level = blank(host(), Reduce::result_of(frame, 3));
    run(Reduce{frame, level});
    for (int c = 0; c < 3; ++c) {
      EXPECT_LE(distance(component(level, c), resized(component(frame, c), {6, 4}, cv::INTER_AREA)),
                0.501)
          << format;
    }
  }
}

TEST_F(ReferenceComposite, ALevelsLastSampleIsTheMeanOfWhatIsLeft) {
  const Frame frame = gray(row({1, 2, 3, 4, 10, 20, 31}));
  const Frame level = blank(host(), Reduce::result_of(frame, 2));
  run(Reduce{frame, level});
  EXPECT_EQ(values_of(component(level, 0)), (Floats{3, 20}));
}

TEST_F(ReferenceComposite, ACellWeighsByItsPixelsItsLargestAlphaAndTheCoarseMask) {
  Matte matte = matte_of(row({0, 0.5F, 0, 0, 0, 0, 1}));
  matte.coarse = grid_of(row({0, 0, 1, 0, kNan, 0, 0}));
  const cv::Mat cells(1, 4, CV_32FC4);
  run(Downsample{gray(row({10, 20, 30, 40, 50, 60, 70})), Alphas{matte}, {grid_of(cells), {2, 1}}});
  const Floats weights{1 / 256.0F + 1e-7F, 1 / 256.0F + 1e-7F, 1, 0.5e-7F};
  EXPECT_TRUE(agree(values_of(channel(cells, 3)), weights, {0, 4 * kEpsilon}));
  EXPECT_TRUE(agree(values_of(channel(cells, 0) / row(weights)), Floats{15, 35, 55, 70},
                    {0, 4 * kEpsilon}));
}

TEST_F(ReferenceComposite, TheBlurIsOpenCvsGaussianDividedByThatOfTheWeights) {
  const Size size{29, 17};
  for (const float sigma : {0.4F, 1.0F, 2.5F, 12.0F}) {
    const cv::Mat cells = random_cells(size, 1);
    const auto side = [](double width) { return 2 * static_cast<int>(std::ceil(3 * width)) + 1; };
    cv::Mat expected;
    cv::GaussianBlur(cells, expected, {side(sigma), side(sigma / 2)}, sigma, sigma / 2,
                     cv::BORDER_CONSTANT);
    run(Blur{grid_of(cells), allocate_host(cell_bytes(size)), {sigma}, {sigma / 2}});
    for (int c = 0; c < 4; ++c) {
      const cv::Mat1f wanted =
          c == 3 ? channel(expected, 3) : cv::Mat1f(channel(expected, c) / channel(expected, 3));
      EXPECT_TRUE(agree(values_of(channel(cells, c)), values_of(wanted), {0, 16 * kEpsilon}))
          << sigma;
    }
  }
}

TEST_F(ReferenceComposite, AMosaicGivesEachBlockItsWeightedMean) {
  const Grid cells{on_host(Floats{10, 20, 30, 1, 150, 0, 30, 3, 4, 5, 6, 0.5F}), {3, 1}};
  run(Mosaic{cells, allocate_host(cell_bytes(cells.size)), {2, 2}});
  EXPECT_TRUE(agree(floats_of(cells.buffer), Floats{40, 5, 15, 4, 40, 5, 15, 4, 8, 10, 12, 0.5F}));
}

TEST_F(ReferenceComposite, BlendsOverUpsampledCellsAsOpenCvDoes) {
  const Frame front = noise(host(), info_of("RGB", {40, 24}));
  const cv::Mat1f alphas = random_floats(front.size, 0.01, 0.99);
  const cv::Mat cells = random_cells({10, 12}, 255);
  const Frame to = blank(host(), front);
  for (const bool smooth : {true, false}) {
    run(Blend{to,
              {matte_of(alphas)},
              front,
              LowResPlane{grid_of(cells), {4, 2}, smooth},
              false,
              0,
              fixed::kWhole,
              true});
    for (int c = 0; c < 3; ++c) {
      const cv::Mat1f back =
          resized(channel(cells, c), to.size, smooth ? cv::INTER_LINEAR : cv::INTER_NEAREST);
      // Rounding to a code, and four times to 1/128 of one.
      EXPECT_LE(distance(component(to, c), back + alphas.mul(component(front, c) - back)),
                0.5 + 4.0 / 128);
    }
  }
}

TEST_F(ReferenceComposite, ChromaTakesTheAlphaWhereItLies) {
  const auto chroma = [&](bool cosited_x, bool cosited_y, bool straight) {
    const Frame to =
        blank(host(), info_of("NV12", {2, 2}, {.cosited_x = cosited_x, .cosited_y = cosited_y}));
    run(Blend{.to = to,
              .alphas = {matte_of(row({0, 0.2F, 0.4F, 1}).reshape(1, 2))},
              .foreground = Codes{200, 200, 200},
              .background = Codes{},
              .straight = straight});
    return component(to, 1)(0);
  };
  EXPECT_EQ(chroma(false, false, false), 80);
  EXPECT_EQ(chroma(true, false, false), 40);
  EXPECT_EQ(chroma(false, true, false), 20);
  EXPECT_EQ(chroma(true, true, false), 0);
  EXPECT_EQ(chroma(true, true, true), 200);
}

TEST_F(ReferenceComposite, TheCurveAndTheTreatmentOfAlpha) {
  const Frame to = blank(host(), info_of("ARGB", {5, 1}));
  const auto blended = [&](Blend blend, int index) {
    blend.to = to;
    blend.alphas = {matte_of(row({0.002F, 0.1F, 0.4F, 0.998F, 1}))};
    blend.foreground = Codes{200, 0, 0, 100};
    blend.background = Codes{};
    run(blend);
    return values_of(component(to, index));
  };
  EXPECT_EQ(blended({}, 0), (Floats{0, 20, 80, 200, 200}));
  EXPECT_EQ(blended({.invert = true}, 0), (Floats{200, 180, 120, 0, 0}));
  EXPECT_EQ(blended({.invert = true, .boost = 2}, 0), (Floats{200, 120, 0, 0, 0}));
  EXPECT_EQ(blended({.strength = 1 << 14}, 0), (Floats{0, 10, 40, 100, 100}));
  EXPECT_EQ(blended({.straight = true}, 0), (Floats{0, 200, 200, 200, 200}));
  EXPECT_EQ(blended({.straight = true}, kAlpha), (Floats{0, 10, 40, 100, 100}));
  EXPECT_EQ(blended({.keep_alpha = true}, kAlpha), Floats(5, 100));
}

TEST_F(ReferenceComposite, ConvertUpsamplesAsOpenCvDoes) {
  const Frame from = noise(host(), info_of("GRAY8", {13, 9}));
  const Frame to = converted(from, info_of("GRAY8", {50, 31}));
  // Rounding to a code, and a weight on each axis to 1/512.
  EXPECT_LE(distance(component(to, 0), resized(component(from, 0), to.size)),
            0.5 + 2 * 255.0 / 1024);
}

TEST_F(ReferenceComposite, ConvertTurnsFineStripesGray) {
  cv::Mat1f stripes(4, 900);
  for (int x = 0; x < stripes.cols; ++x) stripes.col(x).setTo(x % 2 * 254);
  for (const int width : {450, 301, 113, 17}) {
    const cv::Mat1f result = component(converted(gray(stripes), info_of("GRAY8", {width, 2})), 0);
    // Picking samples would give 127. The ends repeat their last stripe.
    EXPECT_LE(distance(result.colRange(2, width - 2), 127), 2) << width;
  }
}

TEST_F(ReferenceComposite, ConvertCoversByTheShapeOnTheScreen) {
  Frame ramp = gray(row({0, 10, 20, 30, 40, 50, 60, 70}));
  const auto covered = [&](const FrameInfo& info) {
    return values_of(component(converted(ramp, info, vision::Fit::cover), 0));
  };
  FrameInfo to = info_of("GRAY8", {4, 1});
  EXPECT_EQ(covered(to), (Floats{20, 30, 40, 50}));
  ramp.pixel_aspect = 2;
  to.size.width = 2;
  to.pixel_aspect = 2;
  EXPECT_EQ(covered(to), (Floats{30, 40}));
  to.pixel_aspect = 4;
  EXPECT_EQ(covered(to), (Floats{25, 45}));
}

// Red, green and blue at full strength, as the standards' colour bars have them.
TEST_F(ReferenceComposite, ConvertGivesTheStandardsCodes) {
  const auto codes = [&](const Frame& from, const char* format, Colorimetry colours) {
    const Frame to = converted(from, info_of(format, {6, 2}, colours));
    return Floats{component(to, 0)(0), component(to, 1)(0), component(to, 2)(0)};
  };
  const auto rgb = [&](const Codes& colour) {
    return flat(host(), info_of("BGR", {5, 3}), colour);
  };
  EXPECT_EQ(codes(rgb({255, 0, 0}), "I420", kBt601), (Floats{81, 90, 240}));
  EXPECT_EQ(codes(rgb({0, 255, 0}), "YUY2", kBt709), (Floats{173, 42, 26}));
  EXPECT_EQ(codes(rgb({0, 0, 255}), "v210", kBt709), (Floats{127, 960, 471}));
  EXPECT_EQ(codes(rgb({255, 0, 0}), "P010_10LE", kBt2020), (Floats{294, 387, 960}));
  const Frame red = flat(host(), info_of("v210", {6, 2}, kBt709), {250, 409, 960});
  EXPECT_EQ(codes(red, "NV12", kBt601), (Floats{81, 90, 240}));
  EXPECT_EQ(codes(red, "RGBA", {}), (Floats{255, 0, 0}));
  const Frame extreme = flat(host(), red, {1019, 4, 1019});
  EXPECT_EQ(codes(extreme, "UYVY", kBt709), (Floats{254, 1, 254}));
}

TEST_F(ReferenceComposite, ConvertMultipliesTowardsBlack) {
  const Frame from = flat(host(), info_of("AYUV", {2, 2}, kBt709), {216, 28, 228, 51});
  const auto result = [&](Convert::Alpha alpha) {
    return converted(from, info_of("A420", from.size, kBt709), vision::Fit::stretch, alpha);
  };
  const Frame kept = result(Convert::Alpha::keep);
  EXPECT_EQ(distance(kept, flat(host(), kept, {216, 28, 228, 51})), 0);
  EXPECT_EQ(distance(result(Convert::Alpha::multiply), flat(host(), kept, {56, 108, 148, 51})), 0);
  EXPECT_EQ(distance(result(Convert::Alpha::flatten), flat(host(), kept, {56, 108, 148, 255})), 0);
}

}  // namespace
}  // namespace cameo::test
