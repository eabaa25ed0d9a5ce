// Each back end's matte commands against the reference.
#include <bit>
#include <cmath>

#include "kernels/ops/matte/commands.h"
#include "tests/kernels/ops/picture_case.h"

namespace cameo::test {
namespace {

using Floats = std::vector<float>;

const Format& format_for(int seed) { return all_formats()[seed % all_formats().size()]; }
int format_count() { return static_cast<int>(all_formats().size()); }

// Below, at and above the vectors' and the tiles' widths.
Size random_size(Random& random, int most = 60) {
  const auto side = [&] {
    return random.one_in(3) ? random.pick({1, 2, 15, 16, 17, 33}) : random.integer(1, most);
  };
  return {side(), side()};
}

Crop random_crop(Random& random, Size frame) {
  if (random.one_in(3)) return {.size = frame};
  const Size size{random.integer(divide_up(frame.width, 4), frame.width),
                  random.integer(divide_up(frame.height, 4), frame.height)};
  return {random.integer(0, frame.width - size.width),
          random.integer(0, frame.height - size.height), size};
}

Affine random_transform(Random& random, Size from, Size to) {
  const Affine stretch = Affine::stretch(to, from);
  if (random.one_in(5)) return stretch;
  const double angle = random.one_in(2) ? 0 : random.real(-3.2F, 3.2F);
  const double scale = random.real(0.4F, 2.5F);
  return stretch.then({scale * std::cos(angle), -scale * std::sin(angle),
                       random.real(-0.5F, 0.5F) * from.width, scale * std::sin(angle),
                       scale * std::cos(angle), random.real(-0.5F, 0.5F) * from.height});
}

template <class T>
std::span<const T> items_of(const BufferPtr& buffer, size_t offset, size_t count) {
  return {reinterpret_cast<const T*>(buffer->map(Access::read) + offset), count};
}

using MatteCommands = PictureTest;
CAMEO_RUN_ON(MatteCommands, fast_variants());

TEST_P(MatteCommands, JoinMask) {
  for_each_seed(60, [&](int seed) {
    const auto make = [&](PictureCase& test) {
      const Size from = random_size(test.random);
      const Size to = random_size(test.random);
      const bool first = seed % 3 == 0;
      const size_t count = to.area() + test.random.pick({0, 16});
      return JoinMask{
          test.mask(from),
          {test.output(first ? Floats(count, kNan) : test.random.reals(count, 0, 1)), to},
          random_transform(test.random, from, to),
          first,
          seed % 3 == 1 ? test.random.real(0.1F, 1) : 0,
          seed % 6 == 2};
    };
    // Positions of up to 200 pixels are in single precision, and an edge can be 60 times as steep.
    verify_floats(seed, make, [](const JoinMask& join) { return join.to.buffer; }, {5e-4F});
  });
}

TEST_P(MatteCommands, SampleArea) {
  // The last third are levels of a pyramid.
  for_each_seed(3 * format_count(), [&](int seed) {
    const auto make = [&](PictureCase& test) {
      FrameInfo info = test.broadcast_info(format_for(seed), random_size(test.random, 150));
      if (seed >= 2 * format_count()) {
        info.format = &reduced_format(*info.format, test.random.integer(2, 4));
        info.interlaced = info.colorimetry.cosited_x = info.colorimetry.cosited_y = false;
      }
      const Frame frame = test.source(info);
      Crop crop = random_crop(test.random, frame.size);
      crop.orientation = {test.random.one_in(2), test.random.one_in(2), test.random.one_in(2)};
      // The rows under one output must fit the smallest binding.
      Size stored = random_size(test.random, 40);
      stored.height = std::max(stored.height, divide_up(crop.size.height, 20));
      const Size size = crop.orientation.turn(stored);
      const size_t offset = test.random.pick({0, 16, 272});
      SampleArea sample{frame, crop, nullptr, offset, size};
      if (seed % 3 == 0) std::tie(sample.gain, sample.pitch) = std::pair(2, size.width + 3);
      sample.to = test.nan_output(offset + sample.bytes());
      return sample;
    };
    verify_floats(seed, make, [](const SampleArea& sample) { return sample.to; }, {1e-5F});
  });
}

// The memory of an earlier picture, which is close to `near` in about half of the blocks.
Changes random_changes(PictureCase& test, Size blocks, float near) {
  Floats values(sizeof(Changes::Totals) / sizeof(float));
  const float spread = test.random.pick({0.01F, 0.05F, 0.22F, 0.4F});
  Changes::Totals totals{};
  for (int64_t i = 0; i < blocks.area(); ++i) {
    for (int c = 0; c < 3; ++c) values.push_back(near + test.random.real(-spread, spread));
    values.push_back(test.random.real(0, spread));
    totals.add(values.back());
  }
  std::memcpy(values.data(), &totals, sizeof(totals));
  return {test.output(values), blocks};
}

TEST_P(MatteCommands, DetectChanges) {
  for_each_seed(20, [&](int seed) {
    const auto make = [&](PictureCase& test) {
      const Size size = random_size(test.random);
      const size_t offset = test.random.pick({0, 16, 272});
      const Floats pixels =
          test.random.reals((offset + cell_bytes(size)) / sizeof(float), 0.4F, 0.6F);
      return DetectChanges{test.input(pixels), offset, size,
                           random_changes(test, Changes::blocks_of(size), 0.5F), seed % 4 == 0};
    };
    const auto compare = [](const DetectChanges& actual, const DetectChanges& expected) {
      const size_t count = 4 * expected.changes.blocks.area();
      EXPECT_TRUE(agree(floats_of(actual.changes.buffer).last(count),
                        floats_of(expected.changes.buffer).last(count), {2e-6F}));
      // A change that lies on a step of the sums may be counted on either side.
      for (size_t i = 0; i < 2; ++i) {
        EXPECT_NEAR(items_of<uint32_t>(actual.changes.buffer, 0, 2)[i],
                    items_of<uint32_t>(expected.changes.buffer, 0, 2)[i], 1);
      }
    };
    verify(seed, make, compare, [](const DetectChanges& detect) { return detect.changes.buffer; });
  });
}

TEST_P(MatteCommands, TemporalFilter) {
  for_each_seed(20, [&](int seed) {
    const auto make = [](PictureCase& test) {
      const Size size = random_size(test.random);
      const Size seen = test.random.one_in(2) ? size : random_size(test.random);
      return TemporalFilter{test.mask(size),
                            test.mask(size),
                            random_changes(test, Changes::blocks_of(seen), 0),
                            test.random.real(0, 1),
                            {test.nan_output(mask_bytes(size)), size}};
    };
    verify_floats(seed, make, [](const TemporalFilter& filter) { return filter.to.buffer; },
                  {1e-5F});
  });
}

TEST_P(MatteCommands, Denoise) {
  for_each_seed(8, [&](int seed) {
    const auto make = [&](PictureCase& test) {
      const Size size = random_size(test.random);
      const auto colours = [&] { return test.random.reals(4 * size.area(), 0.4F, 0.5F); };
      const bool first = seed % 4 == 0;
      return Denoise{{test.input(colours()), size},
                     {first ? test.nan_output(cell_bytes(size)) : test.output(colours()), size},
                     0.04F,
                     first};
    };
    verify_floats(seed, make, [](const Denoise& denoise) { return denoise.to.buffer; }, {1e-5F});
  });
}

Refine random_refine(PictureCase& test, int seed) {
  Random& random = test.random;
  const Size size = seed % 7 == 0 ? Size{random.integer(140, 200), 20} : random_size(random);
  Refine refine{.frame = test.source(test.broadcast_info(format_for(seed), size)),
                .mask = test.mask(random_size(random, 40)),
                .area = random_crop(random, size),
                .strength = random.pick({0.0F, 0.4F, 1.0F, 1.0F, 1.0F})};
  const Size cells = random_size(random, 20);
  for (int parity = 0; parity < refine.fields(); ++parity) {
    refine.colours[parity] = {test.input(random.reals(4 * cells.area(), 0, 1)), cells};
  }
  refine.scratch = test.nan_output(refine.scratch_bytes());
  refine.to.size = size;
  refine.to.tiles = test.nan_output(refine.to.tile_bytes());
  refine.to.alphas = test.nan_output(refine.to.alpha_bytes());
  // As floats these are all finite, and as codes they are anything.
  refine.codes = test.output(random.reals(refine.code_bytes() / sizeof(float), -1e9F, 1e9F));
  if (!random.one_in(4)) {
    Floats tiles(refine.to.tile_count().area());
    for (float& tile : tiles) {
      tile = std::bit_cast<float>(random.one_in(4) ? Matte::Tile::person : Matte::Tile::edge);
    }
    refine.earlier_tiles = test.input(tiles);
  }
  return refine;
}

TEST_P(MatteCommands, Refine) {
  int64_t partial = 0;
  const auto compare = [&](const Refine& actual, const Refine& expected) {
    const Matte& matte = expected.to;
    ASSERT_TRUE(same_bytes(bytes_of(actual.to.tiles), bytes_of(matte.tiles)));
    const auto tiles = items_of<Matte::Tile>(matte.tiles, 0, matte.tile_count().area());
    const auto got = items_of<uint16_t>(actual.to.alphas, 0, matte.alpha_bytes() / 2);
    const auto wanted = items_of<uint16_t>(matte.alphas, 0, matte.alpha_bytes() / 2);
    for (int y = 0; y < matte.size.height; ++y) {
      for (int x = 0; x < matte.size.width; ++x) {
        const int tile = y / Matte::kTile * matte.tile_count().width + x / Matte::kTile;
        if (tiles[tile] != Matte::Tile::edge) continue;
        const size_t at = matte.alpha_index(x, y);
        // A quarter of a code of ten bits.
        ASSERT_NEAR(got[at], wanted[at], 16) << "at " << x << ", " << y;
        partial += wanted[at] > 0 && wanted[at] < Matte::kFull ? 1 : 0;
      }
    }
  };
  for_each_seed(format_count(), [&](int seed) {
    verify(
        seed, [&](PictureCase& test) { return random_refine(test, seed); }, compare,
        [](const Refine& refine) { return refine.to.alphas; });
  });
  EXPECT_GT(partial, 1000);
}

}  // namespace
}  // namespace cameo::test
