// Holds each composite command to the reference.
#include <cmath>

#include "kernels/vision/common/converter.h"
#include "tests/kernels/ops/composite/planes.h"
#include "tests/kernels/ops/picture_case.h"

namespace cameo::test {
namespace {

// The sums of codes are exact, and two eighth powers multiply a rounding by sixteen.
constexpr Tolerance kDownsampleTolerance{0, 32 * kEpsilon};

const Format& format_for(int seed) { return all_formats()[seed % all_formats().size()]; }

// As a grid of cells, it fits the smallest binding.
Size random_size(Random& random) {
  if (random.one_in(5)) return {random.integer(1, 4), random.integer(1, 4)};
  if (random.one_in(3)) {
    return {random.pick({16, 32, 64, 128}) + random.integer(-1, 1), random.integer(1, 20)};
  }
  return {random.integer(1, 70), random.integer(1, 40)};
}

Size random_cell(Random& random) { return {1 << random.integer(0, 4), 1 << random.integer(0, 4)}; }

// Up to several cells, where they are large.
Size random_frame_size(Random& random, Size cell) {
  const Size size = random_size(random);
  const auto scaled = [&](int side, int most) {
    const int scale = random.integer(1, most);
    return side * scale - random.integer(0, scale - 1);
  };
  return {scaled(size.width, std::min(cell.width, 4)),
          scaled(size.height, std::min(cell.height, 2))};
}

Codes random_codes(Random& random, const Format& format) {
  Codes codes{};
  for (uint16_t& code : codes) code = random.integer(0, format.max_code());
  return codes;
}

// Runs of tiles of each kind, with alphas from all over and from near both ends.
Alphas random_alphas(PictureCase& test, Size frame, Size coarse) {
  Random& random = test.random;
  Alphas view{.row_step = frame.height < kMaxSide / 2 ? random.integer(1, 2) : 1};
  view.first_row = random.integer(0, view.row_step - 1);
  Matte& matte = view.matte;
  matte.size = {frame.width, view.row(frame.height - 1) + 1};
  std::vector<Matte::Tile> tiles(matte.tile_count().area());
  auto kind = Matte::Tile::edge;
  for (Matte::Tile& tile : tiles) {
    if (random.one_in(4)) kind = static_cast<Matte::Tile>(random.integer(0, 2));
    tile = kind;
  }
  std::vector<uint16_t> alphas(matte.alpha_bytes() / sizeof(uint16_t));
  int low = 0;
  int high = Matte::kFull;
  for (uint16_t& alpha : alphas) {
    if (random.one_in(40)) {
      low = random.pick({0, 0, Matte::kFull - 200});
      high = low == 0 && random.one_in(2) ? 200 : Matte::kFull;
    }
    alpha = random.integer(low, high);
  }
  matte.tiles = on_host(tiles);
  matte.alphas = on_host(alphas);
  matte.coarse = test.mask(coarse);
  return view;
}

Grid weighted_cells(PictureCase& test, Size size) {
  std::vector<float> cells;
  float alpha = 0;
  for (int64_t cell = 0; cell < size.area(); ++cell) {
    if (test.random.one_in(8)) alpha = test.random.pick({0.0F, 0.3F, 1.0F, 1.0F});
    const float weight = Downsample::weight(alpha, 0);
    for (int c = 0; c < 3; ++c) cells.push_back(weight * test.random.real(0, 255));
    cells.push_back(weight);
  }
  cells.resize(cells.size() + test.random.pick({0, 16}), kNan);
  return {test.output(cells), size};
}

enum class Side { colour, picture, cells };

Blend random_blend(PictureCase& test, const FrameInfo& info, Size cell, Side back) {
  Random& random = test.random;
  const Format& format = *info.format;
  Blend blend{test.target(info), random_alphas(test, info.size, {1, 1}),
              random_codes(random, format), random_codes(random, format)};
  if (!random.one_in(4)) blend.foreground = random.one_in(4) ? blend.to : test.source(info);
  if (back == Side::picture) blend.background = test.source(info);
  if (back == Side::cells) {
    const Size count = LowResPlane::count(info.size, cell);
    blend.background =
        LowResPlane{{test.input(random.reals(4 * count.area(), -1, format.max_code() + 1)), count},
                    cell,
                    !random.one_in(4)};
  }
  blend.invert = random.one_in(2);
  blend.boost = random.pick({0, 0, 1, 2});
  if (random.one_in(4)) blend.strength = random.integer(0, fixed::kWhole);
  blend.keep_alpha = back == Side::cells || random.one_in(4);
  blend.straight = random.one_in(4);
  return blend;
}

class CompositeCommands : public PictureTest {
 protected:
  // run(backend, test) submits work and returns its result. This gives the back end's and the
  // reference's.
  template <class Run>
  auto on_both(int seed, const Run& run) {
    const auto reference = reference::create_backend();
    PictureCase wanted(*reference, seed, GetParam().on_gpu());
    PictureCase actual(backend(), seed, GetParam().on_gpu());
    auto results = std::pair(run(backend(), actual), run(*reference, wanted));
    description_ = actual.description();
    return results;
  }

  void verify_upsample(int seed, Size mask, Size size, int channels) {
    const auto [actual, expected] = on_both(seed, [&](Backend& runner, PictureCase& test) {
      const Grid from{test.mask({mask.width * channels, mask.height}).buffer, mask};
      const Size extent = channels == 1 ? size : Size{size.width + 3, size.height + 5};
      Matte matte = blank_matte(runner, size);
      runner.submit(Upsample{from, matte, extent, channels});
      return matte;
    });
    EXPECT_TRUE(same_bytes(bytes_of(actual.tiles), bytes_of(expected.tiles))) << description_;
    EXPECT_EQ(distance(alphas_in(actual), alphas_in(expected)), 0) << description_;
  }

  void verify_filter(int seed) {
    const auto [actual, expected] = on_both(seed, [&](Backend& runner, PictureCase& test) {
      Random& random = test.random;
      const Matte from = random_alphas(test, random_frame_size(random, {4, 4}), {1, 1}).matte;
      Matte to = blank_matte(runner, from.size);
      runner.submit(FilterMatte{from, to, static_cast<FilterMatte::Kind>(seed % 3),
                                random.integer(-2, 2), random.integer(-2, 2),
                                random.integer(0, random.one_in(4) ? 300 : 60)});
      return to;
    });
    EXPECT_TRUE(same_bytes(bytes_of(actual.tiles), bytes_of(expected.tiles))) << description_;
    EXPECT_EQ(distance(alphas_in(actual), alphas_in(expected)), 0) << description_;
  }

  void verify_key(int seed, const Format& format, Size size) {
    const auto [actual, expected] = on_both(seed, [&](Backend& runner, PictureCase& test) {
      const Frame key = test.source(test.info(format, size));
      cv::Mat1f luma = component(key, 0);
      luma.colRange(0, size.width / 3).setTo(0);
      luma.colRange(size.width * 2 / 3, size.width).setTo(format.max_code());
      set_component(key, 0, luma);
      Matte matte = blank_matte(runner, size);
      runner.submit(ReadKey{key, matte});
      return matte;
    });
    EXPECT_EQ(distance(alphas_in(actual), alphas_in(expected)), 0) << description_;
  }

  void verify_downsample(int seed, const Format& format, Size size, Size coarse, Size cell) {
    const auto make = [&](PictureCase& test) {
      const Size count = LowResPlane::count(size, cell);
      Downsample downsample{
          test.source(test.info(format, size)),
          std::nullopt,
          {{test.nan_output(cell_bytes(count) + test.random.pick({0, 64})), count}, cell}};
      if (seed % 5 != 0) downsample.people = random_alphas(test, size, coarse);
      return downsample;
    };
    verify_floats(
        seed, make, [](const Downsample& downsample) { return downsample.to.grid.buffer; },
        kDownsampleTolerance);
  }

  void verify_blur(int seed, Size size, float across, float down) {
    const auto make = [&](PictureCase& test) {
      return Blur{weighted_cells(test, size), test.nan_output(cell_bytes(size)), {across}, {down}};
    };
    // Every term is positive. Vulkan lets exp(x) be off by 3 + 2|x| units in the last place, and
    // weights that span e^17 make taps matter down to x = -17.
    const float taps = 2 * Gaussian{std::max(across, down)}.radius() + 1;
    verify_floats(seed, make, [](const Blur& blur) { return blur.cells.buffer; },
                  {0, kEpsilon * (40 + 4 * std::sqrt(taps))});
  }

  void verify_blend(int seed, const Format& format, Size size, Size cell, Side back) {
    verify(
        seed,
        [&](PictureCase& test) { return random_blend(test, test.info(format, size), cell, back); },
        [&](const Blend& actual, const Blend& expected) {
          compare_frames(actual.to, expected.to, 0);
        },
        [](const Blend& blend) { return blend.to.planes[0].buffer; });
  }

  void verify_convert(int seed, const Format& from, Size from_size, const Format& to, Size size) {
    const auto [actual, expected] = on_both(seed, [&](Backend& runner, PictureCase& test) {
      const Frame source = test.source(test.broadcast_info(from, from_size));
      FrameInfo info = test.broadcast_info(to, size);
      if (test.random.one_in(2)) info.colorimetry = source.colorimetry;
      Frame target = test.target(info);
      std::vector<Command> commands;
      vision::Converter(runner, test.random.pick({vision::Fit::stretch, vision::Fit::cover}))
          .convert(source, target, static_cast<Convert::Alpha>(test.random.integer(0, 2)),
                   commands);
      runner.submit(commands);
      return target;
    });
    SCOPED_TRACE(description_);
    compare_frames(actual, expected, 1);
  }

  void verify_every_command(const Format& format, Size size, Size other, Size cell) {
    SCOPED_TRACE(text(size.width, "x", size.height, " and ", other.width, "x", other.height));
    verify_upsample(1, other, size, 1);
    verify_key(2, format, size);
    verify_downsample(3, format, size, other, cell);
    verify_blur(4, LowResPlane::count(size, cell), 0.33F, 0.33F);
    verify_blend(5, format, size, cell, Side::cells);
    verify_convert(6, format, other, format, size);
  }

 private:
  std::string description_;
};

TEST_P(CompositeCommands, Upsample) {
  for_each_seed(30, [&](int seed) {
    Random random(seed);
    const Size mask = random_size(random);
    verify_upsample(seed, mask, random_frame_size(random, {4, 4}), seed % 4 == 0 ? 4 : 1);
  });
}

TEST_P(CompositeCommands, ReadKey) {
  for_each_seed(30, [&](int seed) {
    Random random(seed);
    verify_key(seed, format_for(seed), random_size(random));
  });
}

TEST_P(CompositeCommands, FilterMatte) {
  for_each_seed(60, [&](int seed) { verify_filter(seed); });
}

TEST_P(CompositeCommands, Downsample) {
  for_each_seed(56, [&](int seed) {
    Random random(seed);
    const Size cell = random_cell(random);
    const Size size = random_frame_size(random, cell);
    verify_downsample(seed, format_for(seed), size, random_size(random), cell);
  });
}

TEST_P(CompositeCommands, ReduceMakesEachLevelExactly) {
  for_each_seed(2 * static_cast<int>(all_formats().size()), [&](int seed) {
    const auto [actual, expected] = on_both(seed, [&](Backend& runner, PictureCase& test) {
      const Size size = random_frame_size(test.random, {4, 4});
      std::vector levels{test.source(test.info(format_for(seed), size))};
      for (int shift = test.random.integer(2, 3); shift <= 4; ++shift) {
        levels.push_back(allocate_frame(Reduce::result_of(levels[0], shift), runner.allocator()));
        runner.submit(Reduce{levels.end()[-2], levels.back()});
      }
      return levels;
    });
    for (size_t level = 1; level < actual.size(); ++level)
      EXPECT_EQ(distance(actual[level], expected[level]), 0) << level;
  });
}

TEST_P(CompositeCommands, DownsampleReadsALevel) {
  for_each_seed(12, [&](int seed) {
    Random random(seed);
    const int shift = 2 + seed % 3;
    const Size cell{1 << random.integer(shift, 4), 1 << random.integer(shift, 4)};
    verify_downsample(seed, reduced_format(format_for(5 * seed), shift),
                      random_frame_size(random, cell), random_size(random), cell);
  });
}

TEST_P(CompositeCommands, DownsampleSumsTheLargestCellOfWhite) {
  for (const Format& format : all_formats()) {
    const Size size{144, 16};
    const Grid cells{backend().allocate(cell_bytes({9, 1})), {9, 1}};
    backend().submit(std::array<Command, 1>{
        Downsample{blank(backend(), {&format, size}), std::nullopt, {cells, {16, 16}}}});
    const float* values = cells.buffer->read_floats();
    for (int i = 0; i < 4 * 9; ++i) {
      ASSERT_NEAR(values[i], i % 4 == 3 ? 1 : format.max_code(), 1e-3) << format.name;
    }
  }
}

TEST_P(CompositeCommands, Blur) {
  for_each_seed(10, [&](int seed) {
    constexpr std::array kSigmas{0.0F, 0.05F, 0.2F, 0.5F, 1.0F, 1.5F, 2.7F, 4.0F, 9.0F, 40.0F};
    Random random(seed);
    verify_blur(seed, random_size(random), kSigmas[seed % 10], kSigmas[(seed + seed / 5) % 10]);
  });
}

TEST_P(CompositeCommands, Mosaic) {
  for_each_seed(10, [&](int seed) {
    const auto make = [](PictureCase& test) {
      const Size size = random_size(test.random);
      return Mosaic{weighted_cells(test, size),
                    test.nan_output(cell_bytes(size)),
                    {test.random.integer(1, 8), test.random.integer(1, 8)}};
    };
    // Two sums of up to 64 positive terms.
    verify_floats(seed, make, [](const Mosaic& mosaic) { return mosaic.cells.buffer; },
                  {0, 32 * kEpsilon});
  });
}

TEST_P(CompositeCommands, Blend) {
  const int formats = static_cast<int>(all_formats().size());
  for_each_seed(3 * formats, [&](int seed) {
    Random random(seed);
    const Size cell = random_cell(random);
    verify_blend(seed, format_for(seed), random_frame_size(random, cell), cell,
                 static_cast<Side>(seed / formats % 3));
  });
}

TEST_P(CompositeCommands, Convert) {
  for_each_seed(56, [&](int seed) {
    Random random(seed);
    const Size size = random_size(random);
    const Format& from = format_for(random.integer(0, 999));
    verify_convert(seed, from, random.one_in(3) ? size : random_size(random), format_for(seed),
                   size);
  });
  // Only values within a rounding of half a code may differ.
  EXPECT_LT(differences().unequal, differences().compared / 100);
}

// Even without padding, these frames and their mattes take several of the smallest bindings.
TEST_P(CompositeCommands, FramesOfSeveralBands) {
  for (const char* name : {"NV12", "v210"}) {
    verify_every_command(*find_format(name), {401, 113}, {128, 72}, {8, 8});
  }
}

CAMEO_RUN_ON(CompositeCommands, fast_variants());

class LargeCompositeCommands : public CompositeCommands {
 protected:
  uint32_t binding_bytes() const override { return 96U << 20U; }
};

// The longest sides bring every Axis close to 32 bits.
TEST_P(LargeCompositeCommands, LongestSides) {
  const Format& format = *find_format("NV12");
  verify_every_command(format, {kMaxSide, 3}, {kMaxSide - 1, 2}, {2, 2});
  verify_every_command(format, {3, kMaxSide}, {2, kMaxSide - 1}, {2, 2});
  verify_every_command(format, {kMaxSide - 1, 2}, {1, 1}, {16, 16});
}

// The whole of a model's mask lies under one cell, and its only alpha is the last to be read.
// lavapipe ends an invocation's loops after 65,535 iterations, which is one for each of these.
TEST_P(LargeCompositeCommands, OneCellUnderAWholeMask) {
  cv::Mat1f coarse(256, 256, 0.0F);
  coarse(247, 247) = 0.5F;
  Matte matte = blank_matte(backend(), {16, 16});
  matte.coarse = grid_of(coarse);
  Matte empty = matte_of(cv::Mat1f(16, 16, 0.0F));
  empty.coarse = matte.coarse;
  const Grid cell{backend().allocate(cell_bytes({1, 1})), {1, 1}};
  backend().submit(std::array<Command, 2>{
      Upsample{matte.coarse, matte, matte.size},
      Downsample{noise(backend(), info_of("I420", matte.size)), Alphas{empty}, {cell, {16, 16}}}});
  EXPECT_EQ(alphas_in(matte)(15, 15), 8192);
  EXPECT_FLOAT_EQ(cell.buffer->read_floats()[3], Downsample::weight(0, 0.5F));
}

CAMEO_RUN_ON(LargeCompositeCommands, fast_variants());

}  // namespace
}  // namespace cameo::test
