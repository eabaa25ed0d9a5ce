// Holds every picture command to the reference.
#include <algorithm>
#include <cmath>

#include "tests/kernels/backends/picture_case.h"
#include "tests/support/buffers.h"

namespace cameo::test {
namespace {

// Consecutive seeds go through the formats.
const Format& format_for(int seed, bool with_gray = false) {
  std::vector<const Format*> formats;
  for (const Format& format : all_formats()) {
    if (with_gray || format.family != Family::gray) formats.push_back(&format);
    // The YUV formats have the most ways to go wrong.
    if (format.family == Family::yuv) formats.push_back(&format);
  }
  return *formats[seed % formats.size()];
}

// As a grid of cells, it fits the smallest binding.
Size random_size(Random& random) {
  if (random.one_in(4)) return {random.integer(1, 4), random.integer(1, 4)};
  if (random.one_in(3)) {
    return {random.pick({16, 32, 64, 128}) + random.integer(-1, 1), random.integer(1, 20)};
  }
  return {random.integer(1, 70), random.integer(1, 50)};
}

int random_cell(Random& random) { return random.pick({1, 2, 4, 8, Shrink::kMaxCell}); }

// Up to several cells, where they are large.
Size random_frame_size(Random& random, int cell) {
  const Size size = random_size(random);
  const int scale = random.integer(1, std::min(cell, 4));
  return {size.width * scale - random.integer(0, scale - 1),
          size.height * scale - random.integer(0, scale - 1)};
}

Codes random_codes(Random& random) {
  const auto bytes = random.bytes(4);
  return {bytes[0], bytes[1], bytes[2], bytes[3]};
}

// Turns and scales the plane, and brings the middle of `to` near the middle of `from`.
Affine random_transform(Random& random, Size from, Size to) {
  if (random.one_in(4)) return Affine::stretch(to, from);
  const double angle = random.one_in(2) ? 0 : random.real(-4, 4);
  const double x = std::exp2(random.real(-3, 3)) * random.pick({1, 1, -1});
  const double y = std::exp2(random.real(-3, 3));
  return Affine{.x0 = -to.width / 2.0, .y0 = -to.height / 2.0}.then(
      {x * std::cos(angle), -x * std::sin(angle), 1.0 * from.width * random.real(0, 1),
       y * std::sin(angle), y * std::cos(angle), 1.0 * from.height * random.real(0, 1)});
}

// Each result is followed by floats that must stay as they are.
constexpr size_t kTail = 64;

size_t random_tail(Random& random) { return random.one_in(2) ? kTail : 0; }

Command sample(PictureCase& test, const Format& format, Size from, Size to) {
  const size_t offset = kTensorAlignment * test.random.integer(0, 2);
  return Sample{test.source(test.info(format, from)),
                test.nan_output(offset + cell_bytes(to) + random_tail(test.random)), offset, to};
}

Command join(PictureCase& test, Size from, Size to, const Affine& to_source) {
  const bool first = test.random.one_in(2);
  const size_t bytes = mask_bytes(to) + random_tail(test.random);
  const BufferPtr target = first ? test.nan_output(bytes)
                                 : test.output(test.random.reals(bytes / sizeof(float), 0, 0.7F));
  return JoinMask{test.mask(from), {target, to}, to_source, first};
}

Command shrink(PictureCase& test, const Format& format, Size size, Size mask, int cell) {
  const Size cells = cells_of(size, cell);
  return Shrink{test.source(test.info(format, size)),
                test.mask(mask),
                cell,
                {test.nan_output(cell_bytes(cells) + random_tail(test.random)), cells}};
}

Command blur(PictureCase& test, Size size, float sigma) {
  std::vector<float> cells;
  float share = 0;
  for (int64_t cell = 0; cell < size.area(); ++cell) {
    if (test.random.one_in(8)) share = test.random.pick({0.0F, 0.3F, 1.0F, 1.0F});
    const float weight = Shrink::weight(share) * 256;
    for (int c = 0; c < 3; ++c) cells.push_back(weight * test.random.real(0, 255));
    cells.push_back(weight);
  }
  cells.resize(cells.size() + random_tail(test.random), kNan);
  return Blur{{test.output(cells), size}, test.nan_output(cell_bytes(size)), sigma};
}

enum class Side { colour, picture };

Blend blend(PictureCase& test, const FrameInfo& info, Size mask, int cell, Side front, Side back) {
  Blend result{test.target(info), test.mask(mask), random_codes(test.random),
               random_codes(test.random), cell};
  if (front == Side::picture) result.foreground = test.source(info);
  if (back == Side::picture) result.background = test.blurred_cells(cells_of(info.size, cell));
  return result;
}

class Pictures : public PictureTest {
 protected:
  void verify_cases(int count, const std::function<Command(PictureCase&, int seed)>& make) {
    for_each_seed(count, [&](int seed) {
      verify(seed, [&](PictureCase& test) { return make(test, seed); });
    });
  }

  void verify_blends(int count, Side front, Side back) {
    verify_cases(count, [&](PictureCase& test, int seed) {
      const int cell = random_cell(test.random);
      const FrameInfo info =
          test.info(format_for(seed, true), random_frame_size(test.random, cell));
      return blend(test, info, random_size(test.random), cell, front, back);
    });
    expect_no_bias();
  }
};

TEST_P(Pictures, CopyBytes) {
  verify_cases(30, [](PictureCase& test, int /*seed*/) {
    const size_t offset = test.random.integer(0, 70);
    const size_t count = test.random.integer(1, 3000);
    return CopyBytes{test.input(test.random.reals(offset + count, -1, 1)), offset * sizeof(float),
                     test.nan_output(count * sizeof(float) + random_tail(test.random)),
                     count * sizeof(float)};
  });
}

TEST_P(Pictures, Sample) {
  verify_cases(72, [](PictureCase& test, int seed) {
    const Size from = random_frame_size(test.random, 4);
    return sample(test, format_for(seed), from, random_size(test.random));
  });
}

TEST_P(Pictures, JoinMask) {
  verify_cases(60, [](PictureCase& test, int /*seed*/) {
    const Size from = random_size(test.random);
    const Size to = random_size(test.random);
    return join(test, from, to, random_transform(test.random, from, to));
  });
}

TEST_P(Pictures, Shrink) {
  verify_cases(90, [](PictureCase& test, int seed) {
    const int cell = 1 << (seed % 5);
    const Size size = random_frame_size(test.random, cell);
    return shrink(test, format_for(seed), size, random_size(test.random), cell);
  });
}

TEST_P(Pictures, ShrinkSumsTheLargestCellOfWhite) {
  verify_cases(18, [](PictureCase& test, int seed) {
    Command command = shrink(test, format_for(seed), {131, 33}, {5, 3}, Shrink::kMaxCell);
    for (const Plane& plane : std::get<Shrink>(command).frame.planes) {
      if (plane.buffer) std::fill_n(plane.buffer->map(Access::write), plane.buffer->size(), 255);
    }
    return command;
  });
}

TEST_P(Pictures, Blur) {
  verify_cases(20, [](PictureCase& test, int seed) {
    constexpr std::array kSigmas{0.0F, 0.05F, 0.2F, 0.5F, 1.0F, 1.5F, 2.7F, 4.0F, 9.0F, 40.0F};
    return blur(test, random_size(test.random), kSigmas[seed % kSigmas.size()]);
  });
}

TEST_P(Pictures, BlendPictureOverCells) { verify_blends(76, Side::picture, Side::picture); }
TEST_P(Pictures, BlendPictureOverColour) { verify_blends(38, Side::picture, Side::colour); }
TEST_P(Pictures, BlendColourOverColour) { verify_blends(38, Side::colour, Side::colour); }
TEST_P(Pictures, BlendColourOverCells) { verify_blends(19, Side::colour, Side::picture); }

// Such a share is 255 in an 8-bit mask.
TEST_P(Pictures, BlendKeepsThePictureUnderAnAlmostFullMask) {
  for (const Format& format : all_formats()) {
    PictureCase test(backend(), 1, GetParam().on_gpu());
    Blend command =
        blend(test, test.info(format, {37, 11}), {5, 4}, 4, Side::picture, Side::picture);
    fill(command.mask.buffer, test.random.reals(command.mask.size.area(), 254.5F / 255, 1));
    backend().submit(std::array<Command, 1>{command});

    const auto to = map_planes(command.to, Access::read);
    const auto from = map_planes(std::get<Frame>(command.foreground), Access::read);
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      const size_t bytes = format.layout(plane).row_bytes(command.to.size);
      for (int y = 0; y < format.layout(plane).rows(command.to.size); ++y) {
        ASSERT_TRUE(same_bytes({to[plane][y], bytes}, {from[plane][y], bytes}))
            << test.description() << "plane " << plane << ", row " << y;
      }
    }
  }
}

// Even without padding, these frames take several of the smallest bindings.
TEST_P(Pictures, FramesOfVideoSize) {
  const Size size{641, 361};
  for (const char* name : {"NV12", "I420", "UYVY", "BGRx", "RGB"}) {
    const Format& format = *find_format(name);
    verify(1, [&](PictureCase& test) { return sample(test, format, size, {64, 36}); });
    verify(2, [&](PictureCase& test) { return shrink(test, format, size, {128, 72}, 8); });
    verify(3, [&](PictureCase& test) {
      return blend(test, test.info(format, size), {128, 72}, 8, Side::picture, Side::picture);
    });
  }
}

CAMEO_RUN_ON(Pictures, fast_variants());

class LargePictureTest : public PictureTest {
 protected:
  uint32_t binding_bytes() const override { return 96U << 20U; }

  void verify_every_command(const Format& format, Size size, Size other, int cell) {
    SCOPED_TRACE(
        text("sizes ", size.width, "x", size.height, ", ", other.width, "x", other.height));
    verify(1, [&](PictureCase& test) { return sample(test, format, other, size); });
    verify(2, [&](PictureCase& test) {
      return join(test, other, size, Affine::stretch(size, other));
    });
    verify(3, [&](PictureCase& test) { return shrink(test, format, size, other, cell); });
    verify(4, [&](PictureCase& test) { return blur(test, cells_of(size, cell), 0.33F); });
    verify(5, [&](PictureCase& test) {
      return blend(test, test.info(format, size), other, cell, Side::picture, Side::picture);
    });
  }
};

using LongPictures = LargePictureTest;

// The longest sides bring every Axis close to 32 bits.
TEST_P(LongPictures, LongestSides) {
  const Format& format = *find_format("NV12");
  verify_every_command(format, {kMaxSide, 3}, {kMaxSide - 1, 2}, 2);
  verify_every_command(format, {3, kMaxSide}, {2, kMaxSide - 1}, 2);
  verify_every_command(format, {kMaxSide - 1, 2}, {1, 1}, Shrink::kMaxCell);
}

// The whole of a model's mask lies under one cell, and its only share is the last to be read.
// lavapipe ends an invocation's loops after 65,535 iterations, which is one for each of these.
TEST_P(LongPictures, OneCellUnderAWholeMask) {
  const Size size{256, 256};
  verify_every_command(*find_format("I420"), {1, 1}, size, 1);
  verify(1, [&](PictureCase& test) {
    std::vector<float> shares(size.area());
    shares[shares.size() - 1] = 0.5F;
    Command command = shrink(test, *find_format("I420"), {16, 16}, {1, 1}, Shrink::kMaxCell);
    std::get<Shrink>(command).mask = {test.input(shares), size};
    return command;
  });
}

CAMEO_RUN_ON(LongPictures, fast_variants());

using HugePictures = LargePictureTest;

// There are more than 65,535 groups of 64 pixels, and as many of 64 words.
TEST_P(HugePictures, ManyWorkGroups) {
  verify_every_command(*find_format("BGRA"), {2051, 2047}, {97, 61}, 1);
}

CAMEO_RUN_ON(HugePictures, driver_variants());

}  // namespace
}  // namespace cameo::test
