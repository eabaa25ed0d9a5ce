#include "kernels/core/colour.h"

#include <gtest/gtest.h>

namespace cameo {
namespace {

struct Bar {
  uint32_t argb;
  Codes codes;
};

struct Standard {
  const char* name;
  Colorimetry colorimetry;
  std::array<Bar, 8> bars;
};

constexpr std::array<Bar, 8> bars(const std::array<std::array<uint16_t, 3>, 8>& codes) {
  constexpr std::array kColours{0xffffffU, 0xffff00U, 0x00ffffU, 0x00ff00U,
                                0xff00ffU, 0xff0000U, 0x0000ffU, 0x000000U};
  std::array<Bar, 8> result{};
  for (size_t i = 0; i < result.size(); ++i) {
    result[i] = {kColours[i], {codes[i][0], codes[i][1], codes[i][2], 255}};
  }
  return result;
}

// The 8-bit codes of 100% colour bars, as the literature on each standard lists them.
// clang-format off
constexpr std::array kStandards{
    Standard{"BT.601", {0.299, 0.114, false},
             bars({{{235, 128, 128}, {210, 16, 146}, {170, 166, 16}, {145, 54, 34},
                    {106, 202, 222}, {81, 90, 240}, {41, 240, 110}, {16, 128, 128}}})},
    Standard{"BT.709", {0.2126, 0.0722, false},
             bars({{{235, 128, 128}, {219, 16, 138}, {188, 154, 16}, {173, 42, 26},
                    {78, 214, 230}, {63, 102, 240}, {32, 240, 118}, {16, 128, 128}}})},
};
// clang-format on

TEST(Colour, EncodesColourBars) {
  for (const Standard& standard : kStandards) {
    for (const Bar& bar : standard.bars) {
      EXPECT_EQ(encode_colour(bar.argb, *find_format("NV12"), standard.colorimetry), bar.codes)
          << standard.name << ", " << std::hex << bar.argb;
    }
  }
}

TEST(Colour, DecodesColourBars) {
  // Half a code of luma, and half a code of chroma at its largest gain.
  constexpr double kRounding = 0.5 / 219 + 0.5 * 1.86 / 224;
  for (const Standard& standard : kStandards) {
    const ColourMatrix matrix = rgb_from_codes(*find_format("NV12"), standard.colorimetry);
    for (const Bar& bar : standard.bars) {
      for (unsigned row = 0; row < 3; ++row) {
        double value = matrix[row][3];
        for (int c = 0; c < 3; ++c) value += double{matrix[row][c]} * bar.codes[c];
        EXPECT_NEAR(value, (bar.argb >> (16 - 8 * row)) & 1U, kRounding)
            << standard.name << ", " << std::hex << bar.argb << ", row " << row;
      }
    }
  }
}

// The codes of 100% bars in SMPTE RP 219 and ARIB STD-B66.
TEST(Colour, EncodesTenBits) {
  const Format& format = *find_format("v210");
  const Colorimetry bt709{0.2126, 0.0722, false};
  const Colorimetry bt2020{0.2627, 0.0593, false};
  EXPECT_EQ(encode_colour(0xffffff, format, bt709), (Codes{940, 512, 512, 1023}));
  EXPECT_EQ(encode_colour(0xffff00, format, bt709), (Codes{877, 64, 553, 1023}));
  EXPECT_EQ(encode_colour(0xff0000, format, bt709), (Codes{250, 409, 960, 1023}));
  EXPECT_EQ(encode_colour(0xff0000, format, bt2020), (Codes{294, 387, 960, 1023}));
  EXPECT_EQ(encode_colour(0x00ff00, format, bt2020), (Codes{658, 189, 100, 1023}));
  EXPECT_EQ(encode_colour(0x55ffffff, *find_format("A422_10LE"), {}), (Codes{1023, 512, 512, 341}));
}

TEST(Colour, TheMatrixFromRgbGivesTheEncodedCodes) {
  for (const Format& format : all_formats()) {
    for (const bool full : {false, true}) {
      const Colorimetry colours{0.2627, 0.0593, full};
      const ColourMatrix matrix = codes_from_rgb(format, colours);
      const Codes codes = encode_colour(0x3399cc, format, colours);
      for (int c = 0; c < std::min(format.component_count, 3); ++c) {
        const auto& row = matrix[c];
        EXPECT_NEAR(0.2F * row[0] + 0.6F * row[1] + 0.8F * row[2] + row[3], codes[c], 0.501)
            << format.name << ", " << c;
      }
    }
  }
}

TEST(Colour, FullRangeIsThatOfJpeg) {
  const Colorimetry jpeg{0.299, 0.114, true};
  const Format& format = *find_format("I420");
  EXPECT_EQ(encode_colour(0xffffff, format, jpeg), (Codes{255, 128, 128, 255}));
  EXPECT_EQ(encode_colour(0xff0000, format, jpeg), (Codes{76, 85, 255, 255}));
  EXPECT_EQ(encode_colour(0x00ff00, format, jpeg), (Codes{150, 44, 21, 255}));
}

TEST(Colour, RgbKeepsAlphaOnlyWhereThereIsOne) {
  EXPECT_EQ(encode_colour(0x40010203, *find_format("ABGR"), {}), (Codes{1, 2, 3, 0x40}));
  EXPECT_EQ(encode_colour(0x40010203, *find_format("xBGR"), {}), (Codes{1, 2, 3, 255}));
  EXPECT_EQ(encode_colour(0xff00ff00, *find_format("RGB"), {.full_range = false}),
            (Codes{16, 235, 16, 255}));
}

}  // namespace
}  // namespace cameo
