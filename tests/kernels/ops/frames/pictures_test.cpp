// Holds CopyBytes, and SampleArea at extreme sizes, to the reference, and the CPU's runs of samples
// to single ones.
#include "kernels/ops/common/cpu/samples.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/ops/matte/commands.h"
#include "tests/kernels/ops/picture_case.h"

namespace cameo::test {
namespace {

// Some results are followed by floats that must stay as they are.
size_t random_tail(Random& random) { return random.one_in(2) ? 64 : 0; }

class Pictures : public PictureTest {
 protected:
  void verify_sample(int seed, const Format& format, Size from, Size to) {
    const auto make = [&](PictureCase& test) {
      const size_t offset = kBindingAlignment * test.random.integer(0, 2);
      return SampleArea{test.source(test.broadcast_info(format, from)),
                        {.size = from},
                        test.nan_output(offset + cell_bytes(to) + random_tail(test.random)),
                        offset,
                        to};
    };
    verify_floats(seed, make, std::mem_fn(&SampleArea::to), {1e-5F});
  }
};

TEST_P(Pictures, CopyBytes) {
  const auto make = [](PictureCase& test) {
    const size_t offset = test.random.integer(0, 70);
    const size_t count = test.random.integer(1, 3000);
    return CopyBytes{test.input(test.random.reals(offset + count, -1, 1)), offset * sizeof(float),
                     test.nan_output(count * sizeof(float) + random_tail(test.random)),
                     count * sizeof(float)};
  };
  for_each_seed(30, [&](int seed) { verify_floats(seed, make, std::mem_fn(&CopyBytes::to), {}); });
}

// Even without padding, these frames take several of the smallest bindings.
TEST_P(Pictures, FramesOfVideoSize) {
  for (const char* name : {"NV12", "I420", "UYVY", "BGRx", "RGB", "P010_10LE", "v210"}) {
    verify_sample(1, *find_format(name), {641, 361}, {64, 36});
  }
}

CAMEO_RUN_ON(Pictures, fast_variants());

class LargePictureTest : public Pictures {
 protected:
  uint32_t binding_bytes() const override { return 96U << 20U; }
};

using LongPictures = LargePictureTest;

// The longest sides bring every Axis close to 32 bits.
TEST_P(LongPictures, LongestSides) {
  for (const char* name : {"NV12", "v210"}) {
    const Format& format = *find_format(name);
    verify_sample(1, format, {kMaxSide - 1, 2}, {kMaxSide, 3});
    verify_sample(1, format, {2, kMaxSide - 1}, {3, kMaxSide});
    verify_sample(1, format, {1, 1}, {kMaxSide - 1, 2});
  }
}

CAMEO_RUN_ON(LongPictures, fast_variants());

using HugePictures = LargePictureTest;

// There are more than 65,535 groups of 64 pixels.
TEST_P(HugePictures, ManyWorkGroups) {
  verify_sample(1, *find_format("BGRA"), {97, 61}, {2051, 2047});
}

CAMEO_RUN_ON(HugePictures, driver_variants());

using SampleRuns = BackendTest;

// Both the row and the codes end against a guard page.
TEST_P(SampleRuns, AreTheirSingleSamples) {
  for_each_seed(200, [](int seed) {
    Random random(seed);
    const auto packing = static_cast<Packing>(seed % 4);
    const int first = random.integer(0, 7);
    const int count = random.integer(1, 300);
    std::vector<uint8_t> expected = random.bytes(bytes_of_samples(packing, first + count));
    const BufferPtr row = on_host(expected);
    const BufferPtr held = on_host(std::vector<uint16_t>(count));
    auto* codes = reinterpret_cast<uint16_t*>(held->map(Access::write));

    cpu::unpack_samples(packing, row->map(Access::read), first, count, codes);
    for (int i = 0; i < count; ++i) {
      ASSERT_EQ(codes[i], load_sample(packing, expected.data(), first + i)) << seed << ", " << i;
      codes[i] = random.integer(0, packing == Packing::bytes ? 255 : 1023);
      store_sample(packing, expected.data(), first + i, codes[i]);
    }
    cpu::pack_samples(packing, codes, first, count, row->map(Access::write));
    EXPECT_TRUE(same_bytes(bytes_of(row), expected)) << seed;
  });
}

std::vector<Variant> instruction_sets() {
  std::vector<Variant> variants = fast_variants();
  std::erase_if(variants, [](const Variant& one) { return one.threads != 1; });
  return variants;
}

CAMEO_RUN_ON(SampleRuns, instruction_sets());

}  // namespace
}  // namespace cameo::test
