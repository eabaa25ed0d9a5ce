// Holds the commands that poses need to the reference, and that to OpenCV and to cases worked out
// by hand.
#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "kernels/ops/backends.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/ops/matte/commands.h"
#include "tests/kernels/ops/picture_case.h"
#include "tests/support/buffers.h"

namespace cameo::test {
namespace {

using Bytes = std::vector<uint8_t>;
using Floats = std::vector<float>;

// Even without padding, it takes more than one of the smallest bindings.
constexpr Size kVideoSize{401, 227};

// Consecutive seeds go through the formats.
const Format& format_for(int seed) { return all_formats()[seed % all_formats().size()]; }

Size size_for(Random& random) {
  if (random.one_in(5)) return {random.integer(1, 4), random.integer(1, 4)};
  return {random.integer(5, 70), random.integer(5, 50)};
}

// Each family of layouts comes once at the size of a video.
FrameInfo info_for(PictureCase& test, int seed) {
  constexpr std::array kLayouts{"NV12", "I420", "UYVY", "RGB", "BGRx", "P010_10LE", "v210"};
  if (seed < std::ssize(kLayouts)) {
    return test.broadcast_info(*find_format(kLayouts[seed]), kVideoSize);
  }
  return test.broadcast_info(format_for(seed), size_for(test.random));
}

Codes codes_for(Random& random, const Format& format) {
  Codes codes{};
  for (uint16_t& code : codes) code = random.integer(0, format.max_code());
  return codes;
}

// Turns `from` about its middle, and puts it on `to`, across an edge, or outside.
Affine region_for(Random& random, Size from, Size to) {
  const double angle = random.one_in(4) ? 0 : random.real(-4, 4);
  const double scale = std::exp2(random.real(-2, 1)) * std::max(to.width, to.height) /
                       std::max(from.width, from.height);
  const double c = scale * std::cos(angle);
  const double s = scale * std::sin(angle);
  return Affine{.x0 = -from.width / 2.0, .y0 = -from.height / 2.0}.then(
      {c, -s, 1.0 * to.width * random.real(-0.3F, 1.3F), s, c,
       1.0 * to.height * random.real(-0.3F, 1.3F)});
}

Stroke stroke_for(Random& random, const FrameInfo& frame) {
  const Size size = frame.size;
  const auto place = [&](int side) { return random.real(-0.3F, 1.3F) * side + random.real(-2, 2); };
  Stroke stroke{place(size.width),
                place(size.height),
                place(size.width),
                place(size.height),
                random.real(0.3F, 5),
                std::clamp(random.real(-0.2F, 1.5F), 0.0F, 1.0F),
                codes_for(random, *frame.format)};
  if (random.one_in(4)) stroke.x1 = stroke.x0;
  if (random.one_in(3)) stroke.y1 = stroke.y0;
  return stroke;
}

class PoseCommands : public PictureTest {
 protected:
  template <class Make, class Compare, class ResultOf>
  void for_cases(int count, Make make, Compare compare, ResultOf result_of) {
    for_each_seed(count, [&](int seed) {
      verify(
          seed, [&](PictureCase& test) { return make(test, seed); }, compare, result_of);
    });
  }

  // For commands that write the frame `to`. A code may be off by `codes`, but only where a result
  // lies next to a half, which is rare.
  template <class Make>
  void for_frames(int count, int codes, Make make) {
    for_cases(
        count, make,
        [&](const auto& actual, const auto& expected) {
          compare_frames(actual.to, expected.to, codes);
        },
        [](const auto& command) { return command.to.planes[0].buffer; });
    EXPECT_LT(differences().unequal, differences().compared / 200);
  }
};

TEST_P(PoseCommands, ConvertColours) {
  const auto make = [](PictureCase& test, int seed) {
    const auto space = [](int number) {
      return ColourSpace{static_cast<Primaries>(number % 3), static_cast<Transfer>(number / 3 % 3)};
    };
    const Size size = size_for(test.random);
    const float low = test.random.pick({0.0F, -1.0F});
    Floats values(4 * size.area() + 4);
    for (float& value : values) value = test.random.real(low, 1);
    return ConvertColours{test.output(values),
                          0,
                          size,
                          space(seed),
                          space(seed / 9),
                          ConvertColours::Samples::floats,
                          low};
  };
  // Next to black the curves are steep without limit, so a rounding can grow to a code of 8 bits.
  for (int seed = 0; seed < 81; ++seed) {
    verify_floats(seed, [&](PictureCase& test) { return make(test, seed); },
                  std::mem_fn(&ConvertColours::pixels), {2.0F / 255});
  }
}

TEST_P(PoseCommands, SampleRegion) {
  const auto make = [](PictureCase& test, int seed) {
    Random& random = test.random;
    const FrameInfo info = info_for(test, seed);
    const Size size = size_for(random);
    const size_t offset = kBindingAlignment * random.integer(0, 2);
    SampleRegion sample{test.source(info),
                        test.nan_output(offset + cell_bytes(size) + random.pick({0, 64})),
                        offset,
                        size,
                        region_for(random, size, info.size),
                        random.one_in(2),
                        random.pick({0.0F, -1.0F})};
    if (random.one_in(12)) sample.to_frame.x0 = random.pick({-1e8, 1e8});
    return sample;
  };
  const auto compare = [](const SampleRegion& actual, const SampleRegion& expected) {
    // A position is off by a few roundings of the frame's size, and the matrix makes as much as 4
    // of a step from one sample to the next.
    const Size frame = actual.frame.size;
    const float allowed = 4 * kEpsilon * (4 + 2 * std::max(frame.width, frame.height));
    EXPECT_TRUE(agree(floats_of(actual.to), floats_of(expected.to), {allowed * (1 - actual.low)}));
  };
  for_cases(61, make, compare, std::mem_fn(&SampleRegion::to));
}

TEST_P(PoseCommands, RefinePoints) {
  const auto make = [](PictureCase& test, int /*seed*/) {
    Random& random = test.random;
    const int count = random.pick({1, 7, 39, 70});
    const Size size{random.integer(1, 16), random.integer(1, 12)};
    const float cell = random.pick({1.0F, 4.0F});
    Floats points = random.reals(RefinePoints::kPointFloats * count + random.pick({0, 16}), -9, 9);
    for (int i = 0; i < RefinePoints::kPointFloats * count; i += RefinePoints::kPointFloats) {
      points[i] = cell * random.real(-2, size.width + 2);
      points[i + 1] = cell * random.real(-2, size.height + 2);
      if (random.one_in(8)) points[i + random.integer(0, 1)] = random.pick({kNan, 1e30F, -1e30F});
    }
    const size_t offset = kBindingAlignment * random.integer(0, 2);
    Floats heat = random.reals(offset / sizeof(float) + size.area() * count, -12, 0.4F);
    for (float& logit : heat) {
      if (random.one_in(150)) logit = random.pick({-200.0F, 3.0F, 200.0F});
    }
    return RefinePoints{test.output(points), count, test.input(heat), offset, size, cell};
  };
  const auto compare = [](const RefinePoints& actual, const RefinePoints& expected) {
    EXPECT_TRUE(agree(floats_of(actual.points), floats_of(expected.points), {0, 64 * kEpsilon}));
  };
  for_cases(20, make, compare, std::mem_fn(&RefinePoints::points));
}

TEST_P(PoseCommands, Draw) {
  for_frames(61, 1, [](PictureCase& test, int seed) {
    Draw draw{test.target(info_for(test, seed))};
    const int count = test.random.pick({0, 1, 3, 12});
    for (int i = 0; i < count; ++i) draw.strokes.push_back(stroke_for(test.random, draw.to));
    return draw;
  });
}

// Hundreds in one place, and two from as far away as a stroke may lie.
TEST_P(PoseCommands, DrawManyStrokesAndLongOnes) {
  for_frames(1, 1, [](PictureCase& test, int seed) {
    constexpr float kFar = Draw::kFarthest;
    Draw draw{test.target(test.info(format_for(seed), {37, 9}))};
    for (int i = 0; i < 800; ++i) draw.strokes.push_back(stroke_for(test.random, draw.to));
    draw.strokes.push_back(
        {-kFar, 7.31F, kFar, 7.31F, 2, 1, codes_for(test.random, *draw.to.format)});
    draw.strokes.push_back(
        {kFar, -kFar, kFar, kFar, 5, 1, codes_for(test.random, *draw.to.format)});
    return draw;
  });
}

TEST_P(PoseCommands, CopyFrame) {
  for_frames(34, 0, [](PictureCase& test, int seed) {
    const FrameInfo info = info_for(test, seed);
    return CopyFrame{test.source(info), test.target(info)};
  });
}

CAMEO_RUN_ON(PoseCommands, fast_variants());

// The CPU runs the reference's own code for these kernels, so comparing the two would prove
// nothing.
using WorkedByHand = BackendTest;
CAMEO_RUN_ON(WorkedByHand, all_variants());

TEST_P(WorkedByHand, CopyBytesToAnOffset) {
  for_each_seed(10, [&](int seed) {
    Random random(seed);
    const size_t from = random.integer(0, 70);
    const size_t to = random.integer(1, 70);
    const size_t count = random.integer(1, 3000);
    const Floats source = random.reals(from + count, -1, 1);
    Floats expected(to + count + random.pick({0, 16}), kNan);
    PictureCase test(backend(), seed, GetParam().on_gpu());
    const CopyBytes copy{test.input(source), from * sizeof(float), test.output(expected),
                         count * sizeof(float), to * sizeof(float)};
    backend().submit(copy);
    std::copy_n(&source[from], count, &expected[to]);
    EXPECT_TRUE(agree(floats_of(copy.to), expected));
  });
}

TEST_P(WorkedByHand, RefinePointsMovesToTheWeightedMeanOfTheCellsInReach) {
  constexpr int kCount = 3;
  const Size size{12, 8};
  Floats heat(size.area() * kCount, -100);
  const auto logit = [&](int x, int y, int point) -> float& {
    return heat[(y * size.width + x) * kCount + point];
  };
  // The first point is in cell (1, 2). It reaches weights of 0.75 and 0.25, but not the third cell.
  logit(0, 1, 0) = std::log(3.0F);
  logit(4, 5, 0) = -std::log(3.0F);
  logit(5, 2, 0) = 100;
  // The second has too little heat, and the third is off the map.
  logit(2, 2, 1) = -0.01F;
  logit(11, 0, 2) = 100;
  PictureCase test(backend(), 1, GetParam().on_gpu());
  const BufferPtr points = test.output(Floats{7.9F, 8, 1, 2, 3, 5, 6, 4, 5, 6, 48, 1, 7, 8, 9});
  backend().submit(RefinePoints{points, kCount, on_host(heat), 0, size, 4});
  EXPECT_TRUE(agree(floats_of(points), Floats{4, 8, 1, 2, 3, 5, 6, 4, 5, 6, 48, 1, 7, 8, 9},
                    {0, (GetParam().on_gpu() ? 64 : 8) * kEpsilon}));
}

TEST_P(WorkedByHand, PaintStretchesRoundsAndClips) {
  const auto painted = [&](int channels, Floats values) {
    PictureCase test(backend(), 1, GetParam().on_gpu());
    const Size size{static_cast<int>(values.size()) / channels, 1};
    values.insert(values.begin(), kBindingAlignment / sizeof(float), kNan);
    const Grid to{test.nan_output(4 * size.area()), size};
    backend().submit(Paint{test.input(values), kBindingAlignment, channels, -1, 3, to});
    const auto bytes = bytes_of(to.buffer);
    return Bytes(bytes.begin(), bytes.end());
  };
  // From -1 to 3, the values 0, 0.6 and 2 lie at 63.75, 102 and 191.25.
  EXPECT_EQ(painted(1, {0, kNan, 9}), (Bytes{64, 64, 64, 255, 0, 0, 0, 255, 255, 255, 255, 255}));
  EXPECT_EQ(painted(3, {-1, 0.6F, 3, 2, -7, 0}), (Bytes{0, 102, 255, 255, 191, 0, 64, 255}));
  EXPECT_EQ(painted(4, {3, 2, 0, 0.6F}), (Bytes{255, 191, 64, 102}));
}

void run(const Command& command) { reference::create_backend()->submit(command); }

// A frame of one plane, without padding.
Frame packed(const char* name, Size size, const Bytes& codes, Colorimetry colours = {}) {
  const Format* format = find_format(name);
  return {{format, size, colours}, {{{on_host(codes), 0, format->layout(0).row_bytes(size)}}}};
}

std::span<const uint8_t> codes_of(const Frame& frame) { return bytes_of(frame.planes[0].buffer); }

// OpenCV rounds positions to 1/32 of a pixel, on which these all lie.
TEST(ReferenceSampleRegion, WarpsAsOpenCvDoesWithEitherBorder) {
  Bytes codes = Random(1).bytes(size_t{20} * 16 * 3);
  cv::Mat3f rgb;
  cv::Mat(16, 20, CV_8UC3, codes.data()).convertTo(rgb, CV_32F, 1 / 255.0);
  const Size size{40, 36};
  const Affine m{0.75, -0.375, 1.5, 0.375, 0.75, -12.25};
  // OpenCV's pixel centres are whole numbers.
  const cv::Matx23d centred(m.xx, m.xy, m.x0 + (m.xx + m.xy - 1) / 2, m.yx, m.yy,
                            m.y0 + (m.yx + m.yy - 1) / 2);
  for (const bool black : {false, true}) {
    const float low = black ? -1 : 0;
    const BufferPtr actual = allocate_host(cell_bytes(size));
    run(SampleRegion{packed("RGB", {20, 16}, codes), actual, 0, size, m, black, low});

    cv::Mat3f warped;
    cv::warpAffine(rgb, warped, centred, {size.width, size.height},
                   cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                   black ? cv::BORDER_CONSTANT : cv::BORDER_REPLICATE);
    Floats expected;
    for (const cv::Vec3f& pixel : warped) {
      for (const float value : pixel.val) expected.push_back(low + (1 - low) * value);
      expected.push_back(0);
    }
    EXPECT_TRUE(agree(floats_of(actual), expected, {16 * kEpsilon})) << black;
  }
}

// Matrices and sitings have their own tests. Areas are bilinear too, where they enlarge.
TEST(ReferenceSampleRegion, IsSampleAreaForAnEnlargementInEveryFormatAndBlackOutside) {
  const auto scalar = reference::create_backend();
  for (int seed = 0; seed < 56; ++seed) {
    PictureCase test(*scalar, seed, false);
    const Frame frame = test.source(test.info(format_for(seed), size_for(test.random)));
    const Size size{frame.size.width + seed % 7, frame.size.height + seed % 5};
    const BufferPtr actual = allocate_host(cell_bytes(size));
    const BufferPtr expected = allocate_host(cell_bytes(size));
    run(SampleRegion{frame, actual, 0, size, Affine::stretch(size, frame.size)});
    scalar->submit(SampleArea{frame, {.size = frame.size}, expected, 0, size});
    EXPECT_TRUE(agree(floats_of(actual), floats_of(expected), {4 * 70 * kEpsilon}))
        << test.description();
    run(SampleRegion{frame, actual, 0, size, {.x0 = frame.size.width + 2.0}, true});
    EXPECT_EQ(largest_magnitude(floats_of(actual)), 0) << test.description();
  }
}

TEST(ReferenceDraw, CoversByDistanceWithRoundEndsAndInOrder) {
  const Frame to = packed("GRAY8", {6, 3}, Bytes(18));
  // A corner's centre is the root of 2 from an end, which leaves 0.336 of it. Then comes a dot.
  run(Draw{
      to,
      {{1.5F, 1.5F, 3.5F, 1.5F, 1.25F, 1, {200}}, {2.5F, 1.5F, 2.5F, 1.5F, 0.5F, 0.5F, {100}}}});
  // clang-format off
  EXPECT_TRUE(same_bytes(codes_of(to), Bytes{ 67, 150, 150, 150,  67, 0,
                                             150, 200, 150, 200, 150, 0,
                                              67, 150, 150, 150,  67, 0}));
  // clang-format on
}

TEST(ReferenceDraw, CoversChromaWhereItLies) {
  for (const bool cosited : {false, true}) {
    const Frame to = packed("YUY2", {2, 1}, Bytes(4), {.cosited_x = cosited});
    // Its edge runs between the two pixels.
    run(Draw{to, {{-4, -9, -4, 9, 5, 1, {200, 100, 40}}}});
    EXPECT_TRUE(same_bytes(codes_of(to), cosited ? Bytes{200, 75, 0, 30} : Bytes{200, 50, 0, 20}));
  }
}

TEST(ReferenceDraw, CountsWidePixelsAsTheyAreShown) {
  Frame to = packed("GRAY8", {5, 1}, Bytes(5));
  to.pixel_aspect = 2;
  // It reaches from 2 to 8, and so over the middle three pixels.
  run(Draw{to, {{5, 0.5F, 5, 0.5F, 3, 1, {200}}}});
  EXPECT_TRUE(same_bytes(codes_of(to), Bytes{0, 200, 200, 200, 0}));
}

TEST(PoseCommandChecks, RefuseWhatReachesBeyondABuffer) {
  const Frame frame = packed("RGB", {1, 1}, Bytes(3));
  const BufferPtr small = allocate_host(20);
  for (const Command& command : std::vector<Command>{
           CopyBytes{small, 0, small, 8, 16},
           SampleRegion{frame, small, 0, {2, 1}},
           RefinePoints{small, 2, small, 0, {1, 1}},
           RefinePoints{small, 1, small, 0, {3, 2}},
           Draw{frame, {{kNan, 0, 0, 0, 1, 1}}},
           Draw{frame, {{0, 0, 0, 2 * Draw::kFarthest, 1, 1}}},
       }) {
    EXPECT_THROW(reference::create_backend()->submit(command), Error) << command.name();
  }
}

}  // namespace
}  // namespace cameo::test
