// What the compositor promises, in every format.
#include "kernels/vision/composite/compositor.h"

#include <opencv2/imgproc.hpp>

#include "kernels/ops/backends.h"
#include "tests/kernels/ops/composite/planes.h"
#include "tests/support/checks.h"
#include "tests/support/variants.h"

namespace cameo::test {
namespace {

using vision::Effect;
using vision::Mode;

constexpr Size kSize{100, 54};  // A twentieth of 1080 lines.
constexpr std::array kModes{Mode::blur, Mode::color, Mode::replace, Mode::pixelate, Mode::alpha};

Effect effect_of(Mode mode) {
  return {.mode = mode, .blur_sigma = 80, .pixel_size = 160, .refine = false};
}

cv::Mat1f uniform(float alpha) { return cv::Mat1f(1, 1, alpha); }

// Sure on the left and on the right, and soft between.
cv::Mat1f soft_mask() {
  cv::Mat1f mask = random_floats({12, 7}, 0, 1);
  mask.colRange(0, 4).setTo(0);
  mask.colRange(9, 12).setTo(1);
  return mask;
}

// Every format, alternately interlaced and in each matrix.
std::vector<FrameInfo> every_format() {
  std::vector<FrameInfo> infos;
  for (const Format& format : all_formats()) {
    const std::array matrices{kBt601, kBt709, kBt2020};
    const Colorimetry colours =
        format.family == Family::yuv ? matrices[infos.size() % 3] : Colorimetry{};
    infos.push_back({&format, kSize, colours, 1, infos.size() % 2 == 0});
  }
  return infos;
}

// The best instruction set and each driver. The kernels' own tests cover the other variants.
std::vector<Variant> few_variants() {
  std::vector<Variant> variants = driver_variants();
  variants.push_back(fast_variants().front());
  return variants;
}

class Compositing : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped()) compositor_ = std::make_unique<vision::Compositor>(backend());
  }
  void TearDown() override {
    compositor_.reset();
    BackendTest::TearDown();
  }

  vision::Compositor& compositor() { return *compositor_; }

  Frame fill(const Frame& frame, const vision::People& people, const Effect& effect,
             const FrameInfo& info) {
    Frame to = blank(backend(), info);
    compositor_->composite(frame, people, effect, {to});
    return to;
  }
  Frame fill(const Frame& frame, const cv::Mat1f& alphas, const Effect& effect,
             const FrameInfo& info) {
    const Mask mask = mask_of(alphas, frame.size);
    return fill(frame, {{&mask, 1}}, effect, info);
  }
  Frame fill(const Frame& frame, const cv::Mat1f& alphas, const Effect& effect) {
    return fill(frame, alphas, effect, frame);
  }

  Frame key(const Frame& frame, const vision::People& people, const Effect& effect) {
    Frame to = blank(backend(), frame);
    compositor_->composite(frame, people, effect, {blank(backend(), frame), to});
    return to;
  }

  Frame gray(const cv::Mat1f& codes) {
    Frame frame = blank(backend(), info_of("GRAY8", {codes.cols, codes.rows}));
    set_component(frame, 0, codes);
    return frame;
  }

 private:
  std::unique_ptr<vision::Compositor> compositor_;
};

TEST_P(Compositing, PixelsUnderAFullMaskComeOutBitForBit) {
  compositor().set_background(noise(backend(), info_of("RGB", {31, 17})));
  // These alphas are 255 in an 8-bit mask.
  const cv::Mat1f mask = random_floats({5, 4}, 254.5 / 255, 1);
  for (const FrameInfo& info : every_format()) {
    const Frame frame = noise(backend(), info);
    for (const Mode mode : kModes) {
      EXPECT_EQ(distance(fill(frame, mask, effect_of(mode)), frame), 0) << info.format->name;
    }
    Effect bypass = effect_of(Mode::blur);
    bypass.bypass = true;
    EXPECT_EQ(distance(fill(frame, uniform(0), bypass), frame), 0) << info.format->name;
  }
}

TEST_P(Compositing, LegalVideoStaysLegalAndAgreesWithTheCpu) {
  const auto cpu = cpu::create_backend(1);
  vision::Compositor on_cpu(*cpu);
  const Frame background = noise(*cpu, info_of("I422_10LE", {230, 90}, kBt601));
  compositor().set_background(background);
  on_cpu.set_background(background);
  const Mask mask = mask_of(soft_mask(), kSize);
  for (const FrameInfo& info : every_format()) {
    const Frame frame = noise(*cpu, info);
    const int least = info.colorimetry.full_range ? 0 : 1 << (info.format->depth - 8);
    const double middle = info.format->max_code() / 2.0;
    for (const Mode mode : kModes) {
      SCOPED_TRACE(text(info.format->name, " in mode ", static_cast<int>(mode)));
      Effect effect = effect_of(mode);
      effect.light_wrap = 0.8;
      const Frame actual = fill(frame, {{&mask, 1}}, effect, info);
      const Frame expected = blank(*cpu, info);
      on_cpu.composite(frame, {{&mask, 1}}, effect, {expected});
      EXPECT_LE(distance(actual, expected), 1);
      EXPECT_TRUE(spare_bits_are_clear(actual));
      for (int c = 0; c < std::min(info.format->component_count, 3); ++c) {
        EXPECT_LE(distance(component(actual, c), middle), middle - least);
      }
    }
  }
}

TEST_P(Compositing, AWhiteFigureLeavesTheBlackAroundItBlack) {
  const Size size{384, 216};
  cv::Mat1f figure(size.height, size.width, 0.0F);
  cv::circle(figure, {190, 70}, 37, 1, cv::FILLED);
  cv::ellipse(figure, {190, 216}, {93, 115}, 0, 0, 360, 1, cv::FILLED);
  const Frame frame = flat(backend(), info_of("NV12", size, kBt709), {16, 128, 128});
  set_component(frame, 0, 16 + 219 * figure);
  for (const int method : {cv::INTER_AREA, cv::INTER_NEAREST_EXACT}) {
    cv::Mat1f mask;
    cv::resize(figure, mask, {128, 72}, 0, 0, method);
    for (const bool refine : {false, true}) {
      for (const double sigma : {12.0, 60.0, 200.0}) {
        const cv::Mat1f luma =
            component(fill(frame, mask, {.blur_sigma = sigma, .refine = refine}), 0);
        EXPECT_LE(cv::norm(luma - 16, cv::NORM_INF, figure == 0), 2)
            << "sigma " << sigma << ", refine " << refine << ", method " << method;
      }
    }
  }
}

TEST_P(Compositing, TheKeyColourIsExact) {
  struct Case {
    const char* format;
    Colorimetry colours;
    Codes green;
  };
  const Case cases[] = {{"I420", kBt601, {145, 54, 34}},
                        {"UYVY", kBt709, {173, 42, 26}},
                        {"NV12", {0.299, 0.114, true}, {150, 44, 21}},
                        {"v210", kBt709, {691, 167, 105}},
                        {"P010_10LE", kBt2020, {658, 189, 100}},
                        {"BGRA", {}, {0, 255, 0, 255}}};
  for (const Case& each : cases) {
    const FrameInfo info = info_of(each.format, kSize, each.colours);
    EXPECT_EQ(distance(fill(noise(backend(), info), uniform(0.002F), effect_of(Mode::color)),
                       flat(backend(), info, each.green)),
              0)
        << each.format;
  }
}

TEST_P(Compositing, FieldsDoNotBleed) {
  for (const char* name : {"NV12", "I420_10LE", "v210", "BGRx"}) {
    FrameInfo info = info_of(name, kSize, kBt709);
    info.interlaced = true;
    const auto woven = [&](Size size) {
      FrameInfo sized = info;
      sized.size = size;
      Frame frame = flat(backend(), sized, {40, 60, 80, 255});
      const Frame odd = frame.field(1);
      copy_rows(flat(backend(), odd, {200, 180, 160, 255}), odd);
      return frame;
    };
    const Frame frame = woven(kSize);
    compositor().set_background(woven({330, 144}));
    for (const Mode mode : {Mode::blur, Mode::pixelate, Mode::replace}) {
      EXPECT_EQ(distance(fill(frame, soft_mask(), effect_of(mode)), frame), 0) << name;
    }
    // A key that keeps one field and hides the other.
    cv::Mat1f rows(kSize.height, kSize.width, 0.0F);
    for (int y = 0; y < rows.rows; y += 2) rows.row(y).setTo(255);
    const Frame keyed = fill(frame, {.key = gray(rows)}, effect_of(Mode::color), info);
    EXPECT_EQ(distance(keyed.field(0), frame.field(0)), 0) << name;
    EXPECT_EQ(distance(keyed.field(1), fill(frame, uniform(0), effect_of(Mode::color)).field(1)),
              0);
  }
}

TEST_P(Compositing, TheBlurIsRoundAndBlocksAreSquareOnTheScreen) {
  const Size size{128, 108};
  cv::Mat1f square(size.height, size.width, 0.0F);
  square(cv::Rect(56, 40, 16, 28)).setTo(255);
  for (const double aspect : {0.5, 1.0, 2.0}) {
    for (const bool interlaced : {false, true}) {
      Frame frame = gray(square);
      frame.pixel_aspect = aspect;
      frame.interlaced = interlaced;
      const Frame blurred = fill(frame, uniform(0), effect_of(Mode::blur));
      cv::Mat1f wanted;
      vision::FieldView::for_each(frame, [&](const vision::FieldView& field) {
        cv::GaussianBlur(component(field.of(frame), 0), wanted, {}, 8 / aspect, 8.0 / field.count,
                         cv::BORDER_CONSTANT);
        // Cells cost up to 1% of an edge in each direction.
        EXPECT_LE(distance(component(field.of(blurred), 0), wanted), 5);
      });

      const cv::Rect whole(0, 0, 128, 96);
      cv::resize(square(whole), wanted, {}, aspect / 16, 1.0 / 16, cv::INTER_AREA);
      cv::resize(wanted, wanted, whole.size(), 0, 0, cv::INTER_NEAREST);
      EXPECT_LE(
          distance(component(fill(frame, uniform(0), effect_of(Mode::pixelate)), 0)(whole), wanted),
          0.5);
    }
  }
}

TEST_P(Compositing, AlphaIsStraightOrPremultipliedAndBlackWhereItIsZero) {
  const cv::Mat1f mask = soft_mask();
  for (const auto& [from, to] : {std::pair("NV12", "A420"),
                                 {"v210", "A422_10LE"},
                                 {"Y444", "AYUV"},
                                 {"RGB", "ARGB"},
                                 {"BGRx", "BGRA"}}) {
    SCOPED_TRACE(to);
    const Colorimetry colours = find_format(to)->family == Family::yuv ? kBt709 : Colorimetry{};
    const Frame frame = noise(backend(), info_of(from, kSize, colours));
    const FrameInfo info = info_of(to, kSize, colours);
    const double most = info.format->max_code();
    const double black = levels_of(*info.format, colours).black;
    Effect effect = effect_of(Mode::alpha);
    const Frame opaque = fill(frame, uniform(1), effect, info);
    for (int c = 0; c < 3; ++c) EXPECT_EQ(distance(component(opaque, c), component(frame, c)), 0);
    EXPECT_EQ(distance(fill(frame, uniform(0), effect, info),
                       flat(backend(), info, encode_colour(0, *info.format, colours))),
              0);

    const Frame straight = fill(frame, mask, effect, info);
    const cv::Mat1f alpha = component(straight, kAlpha);
    cv::Mat1f wanted;
    cv::resize(mask, wanted, alpha.size());
    EXPECT_LE(distance(alpha / most, wanted), 1.0 / 255);
    wanted = component(frame, 0);
    wanted.setTo(black, alpha == 0);
    EXPECT_EQ(distance(component(straight, 0), wanted), 0);

    effect.premultiply = true;
    const Frame multiplied = fill(frame, mask, effect, info);
    EXPECT_EQ(distance(component(multiplied, kAlpha), alpha), 0);
    EXPECT_LE(distance(component(multiplied, 0), black + alpha.mul(wanted - black) / most), 1);
  }
}

TEST_P(Compositing, TheFramesOwnAlphaMultipliesTheAlpha) {
  const Frame frame = flat(backend(), info_of("RGBA", kSize), {200, 100, 50, 102});
  Effect effect = effect_of(Mode::alpha);
  EXPECT_EQ(
      distance(fill(frame, uniform(0.5F), effect), flat(backend(), frame, {200, 100, 50, 51})), 0);
  effect.premultiply = true;
  EXPECT_EQ(distance(fill(frame, uniform(0.5F), effect), flat(backend(), frame, {40, 20, 10, 51})),
            0);
}

TEST_P(Compositing, WithoutAUsableMaskEverythingIsHiddenWithInvertToo) {
  const Frame frame = noise(backend(), info_of("NV12", kSize, kBt709));
  const Mask flattened{grid_of(uniform(1)), {.xx = 0}};
  for (const Mode mode : kModes) {
    Effect effect = effect_of(mode);
    const Frame hidden = fill(frame, uniform(0), effect);
    effect.invert = true;
    EXPECT_EQ(distance(fill(frame, vision::People{}, effect, frame), hidden), 0);
    EXPECT_EQ(distance(fill(frame, {{&flattened, 1}}, effect, frame), hidden), 0);
    EXPECT_EQ(distance(fill(frame, uniform(1), effect), hidden), 0);
    EXPECT_EQ(distance(fill(frame, uniform(0), effect), frame), 0);
    EXPECT_EQ(distance(fill(frame, {.show_all = true}, effect, frame), frame), 0);
    if (mode == Mode::blur || mode == Mode::pixelate) {
      EXPECT_EQ(distance(fill(frame, uniform(0.25F), effect), hidden), 0);
    }
  }
}

TEST_P(Compositing, TheKeyOutputHasItsRange) {
  const Frame frame = noise(backend(), info_of("v210", kSize, kBt709));
  const Mask quarter = mask_of(uniform(0.25F), kSize);
  const auto is_flat = [&](const vision::People& people, const Effect& effect, uint16_t luma) {
    return distance(key(frame, people, effect), flat(backend(), frame, {luma, 512, 512})) == 0;
  };
  EXPECT_TRUE(is_flat({}, {}, 64));
  EXPECT_TRUE(is_flat({}, {.bypass = true}, 940));
  EXPECT_TRUE(is_flat({{&quarter, 1}}, {.refine = false}, 283));
  EXPECT_TRUE(is_flat({{&quarter, 1}}, {.refine = false, .invert = true}, 721));
  EXPECT_TRUE(is_flat({}, {.key_range = vision::KeyRange::full}, 0));
  EXPECT_TRUE(is_flat({.show_all = true}, {.key_range = vision::KeyRange::full}, 1023));
}

TEST_P(Compositing, AnOutsideKeyOfAnyFormatAndSizeIsReadByItsRange) {
  const Frame frame = noise(backend(), info_of("GRAY8", kSize));
  EXPECT_EQ(distance(key(frame, {.key = frame}, {}), frame), 0);
  for (FrameInfo info : every_format()) {
    info.size = {37, 120};
    const Frame third =
        flat(backend(), info, encode_colour(0xff555555, *info.format, info.colorimetry));
    EXPECT_EQ(distance(component(key(frame, {.key = third}, {}), 0), 0x55), 0) << info.format->name;
  }
}

TEST_P(Compositing, ABackgroundIsConvertedOnceAndAgainForAnotherStream) {
  const Frame frame = noise(backend(), info_of("NV12", kSize, kBt709));
  const Effect effect = effect_of(Mode::replace);
  const Frame picture = flat(backend(), info_of("RGB", {9, 9}), {255, 0, 0});
  const Frame red = flat(backend(), frame, {63, 102, 240});
  compositor().set_background(picture);
  EXPECT_EQ(distance(fill(frame, uniform(0), effect), red), 0);
  copy_rows(flat(backend(), picture, {0, 0, 255}), picture);
  EXPECT_EQ(distance(fill(frame, uniform(0), effect), red), 0);
  const Frame other = noise(backend(), info_of("NV12", kSize, kBt601));
  EXPECT_EQ(distance(fill(other, uniform(0), effect), flat(backend(), other, {41, 240, 110})), 0);
  compositor().set_background(frame);
  EXPECT_EQ(distance(fill(red, uniform(0), effect), frame), 0);
}

TEST_P(Compositing, LightWrapsOverTheOutlineAndNoFarther) {
  const Frame frame = flat(backend(), info_of("GRAY8", kSize), {20});
  compositor().set_background(flat(backend(), frame, {220}));
  cv::Mat1f mask(kSize.height, kSize.width, 0.0F);
  mask.colRange(50, 100).setTo(1);
  Effect effect = effect_of(Mode::replace);
  effect.light_wrap = 0.5;
  const cv::Mat1f lit = component(fill(frame, mask, effect), 0);
  EXPECT_EQ(distance(lit.colRange(0, 50), 220), 0);
  EXPECT_EQ(distance(lit.colRange(62, 100), 20), 0);
  for (int x = 50; x < 57; ++x) {
    // A Gaussian of 3 pixels has this much of its weight beyond the outline.
    const double beyond = std::erfc((x - 49.5) / 3 / std::sqrt(2)) / 2;
    EXPECT_NEAR(lit(27, x), 20 + 200 * effect.light_wrap * 2 * beyond, 3) << x;
  }
}

CAMEO_RUN_ON(Compositing, few_variants());

using HugeCompositing = Compositing;

// The blend has more than 65,535 groups of 64 words, and so has the shrinking of pixels.
TEST_P(HugeCompositing, ManyWorkGroups) {
  const Frame frame = flat(backend(), info_of("BGRA", {2051, 2047}), {10, 20, 30, 40});
  const Frame to = fill(frame, uniform(0), {.blur_sigma = 0, .refine = false});
  const auto from_rows = map_planes(frame, Access::read)[0];
  const auto to_rows = map_planes(to, Access::read)[0];
  for (int y = 0; y < frame.size.height; ++y) {
    ASSERT_EQ(std::memcmp(to_rows[y], from_rows[y], size_t{4} * frame.size.width), 0)
        << "row " << y;
  }
}

CAMEO_RUN_ON(HugeCompositing, driver_variants());

}  // namespace
}  // namespace cameo::test
