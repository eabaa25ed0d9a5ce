// The order of work, and buffers that pass between back ends.
#include <thread>

#include "kernels/ops/backends.h"
#include "kernels/ops/composite/commands.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/ops/matte/commands.h"
#include "tests/support/buffers.h"
#include "tests/support/checks.h"
#include "tests/support/variants.h"

namespace cameo::test {
namespace {

constexpr Size kMask{37, 21};
const size_t kMaskBytes = mask_bytes(kMask);

std::vector<float> alphas(int seed) { return Random(seed).reals(kMask.area(), 0, 1); }

void copy(Backend& backend, const BufferPtr& from, const BufferPtr& to) {
  backend.submit(CopyBytes{from, 0, to, to->size()});
}

// Blurs the background of a random frame in one submission, in which each command needs the last.
BufferPtr blur_background(Backend& backend) {
  const FrameInfo info{find_format("RGBA"), {90, 50}};
  const int stride = 4 * info.size.width;
  const auto pixels = Random(1).bytes(static_cast<size_t>(stride) * info.size.height);
  const Frame from{info, {Plane{on_host(pixels), 0, stride}}};
  const auto gpu = backend.gpu();
  const Frame to{
      info, {Plane{gpu ? gpu->allocate(pixels.size()) : allocate_host(pixels.size()), 0, stride}}};
  const Grid copied{backend.allocate(kMaskBytes), kMask};
  const Grid mask{backend.allocate(kMaskBytes), kMask};
  const Size cell_count = LowResPlane::count(info.size, {2, 2});
  const LowResPlane cells{{backend.allocate(cell_bytes(cell_count)), cell_count}, {2, 2}};
  Matte matte{.size = info.size, .coarse = mask};
  matte.tiles = backend.allocate(matte.tile_bytes());
  matte.alphas = backend.allocate(matte.alpha_bytes());
  backend.submit(std::array<Command, 7>{
      CopyBytes{on_host(alphas(2)), 0, copied.buffer, kMaskBytes}, JoinMask{copied, mask, {}, true},
      JoinMask{copied, mask, {.x0 = 3}, false}, Upsample{mask, matte, info.size},
      Downsample{from, Alphas{matte}, cells},
      Blur{cells.grid, backend.allocate(cell_bytes(cell_count)), {2}, {2}},
      Blend{.to = to,
            .alphas = {matte},
            .foreground = from,
            .background = cells,
            .keep_alpha = true}});
  return to.planes[0].buffer;
}

using Streams = BackendTest;

TEST_P(Streams, CommandsSeeTheResultsOfEarlierOnes) {
  const BufferPtr actual = blur_background(backend());
  const BufferPtr expected = blur_background(*reference::create_backend());
  const auto widen = [](std::span<const uint8_t> bytes) {
    return std::vector<float>(bytes.begin(), bytes.end());
  };
  EXPECT_TRUE(agree(widen(bytes_of(actual)), widen(bytes_of(expected)), {1}));
}

TEST_P(Streams, ManySubmissionsMayBeInFlight) {
  constexpr int kCount = 100;
  const BufferPtr relay = backend().allocate(kMaskBytes);
  std::vector<BufferPtr> results;
  for (int i = 0; i < kCount; ++i) {
    results.push_back(backend().allocate(kMaskBytes));
    copy(backend(), on_host(alphas(i)), relay);
    copy(backend(), relay, results.back());
  }
  for (int i = 0; i < kCount; ++i) ASSERT_TRUE(agree(floats_of(results[i]), alphas(i))) << i;
}

TEST_P(Streams, MappingToWriteWaitsForReaders) {
  const BufferPtr source = backend().allocate(kMaskBytes);
  std::vector<BufferPtr> results;
  for (int i = 0; i < 20; ++i) {
    results.push_back(backend().allocate(kMaskBytes));
    copy(backend(), fill(source, alphas(i)), results.back());
  }
  for (int i = 0; i < 20; ++i) ASSERT_TRUE(agree(floats_of(results[i]), alphas(i))) << i;
}

TEST_P(Streams, MappingToWriteKeepsTheContent) {
  const BufferPtr middle = backend().allocate(kMaskBytes);
  const BufferPtr last = backend().allocate(kMaskBytes);
  std::vector<float> values = alphas(1);
  copy(backend(), on_host(values), middle);
  middle->write_floats()[5] = values[5] = -1;
  copy(backend(), middle, last);
  EXPECT_TRUE(agree(floats_of(last), values));
}

TEST_P(Streams, BuffersPassBetweenBackendsOfOneDevice) {
  const auto sibling = create_sibling();
  const BufferPtr shared = backend().allocate(kMaskBytes);
  std::vector<BufferPtr> results;
  for (int i = 0; i < 20; ++i) {
    results.push_back(sibling->allocate(kMaskBytes));
    copy(backend(), on_host(alphas(i)), shared);
    copy(*sibling, shared, results.back());
  }
  for (int i = 0; i < 20; ++i) ASSERT_TRUE(agree(floats_of(results[i]), alphas(i))) << i;
}

TEST_P(Streams, BuffersPassToAndFromTheReference) {
  const auto host = reference::create_backend();
  const std::array buffers{host->allocate(kMaskBytes), backend().allocate(kMaskBytes),
                           host->allocate(kMaskBytes)};
  copy(*host, on_host(alphas(1)), buffers[0]);
  copy(backend(), buffers[0], buffers[1]);
  copy(*host, buffers[1], buffers[2]);
  EXPECT_TRUE(agree(floats_of(buffers[2]), alphas(1)));
}

TEST_P(Streams, ResultsOutliveTheirBackend) {
  auto sibling = create_sibling();
  const BufferPtr result = sibling->allocate(kMaskBytes);
  copy(*sibling, on_host(alphas(1)), result);
  sibling.reset();
  EXPECT_TRUE(agree(floats_of(result), alphas(1)));
}

TEST_P(Streams, BackendsOfOneDeviceWorkOnSeparateThreads) {
  const BufferPtr expected = blur_background(backend());
  const auto wanted = bytes_of(expected);
  const auto work = [&] {
    const auto sibling = create_sibling();
    for (int i = 0; i < 10; ++i)
      EXPECT_TRUE(same_bytes(bytes_of(blur_background(*sibling)), wanted));
  };
  const std::jthread first(work);
  const std::jthread second(work);
}

TEST_P(Streams, ARefusedSubmissionDoesNothing) {
  const BufferPtr target = fill(backend().allocate(kMaskBytes), alphas(1));
  const BufferPtr source = on_host(alphas(2));
  const std::array<Command, 2> commands{CopyBytes{source, 0, target, kMaskBytes},
                                        CopyBytes{source, 4, target, kMaskBytes}};
  EXPECT_TRUE(refuses([&] { backend().submit(commands); }, Fault::internal, {"beyond"}));
  EXPECT_TRUE(agree(floats_of(target), alphas(1)));
  copy(backend(), source, target);
  EXPECT_TRUE(agree(floats_of(target), alphas(2)));
}

CAMEO_RUN_ON(Streams, fast_variants());

using GpuStreams = BackendTest;

TEST_P(GpuStreams, CountsWorkAndTransfers) {
  const Grid copied{backend().allocate(kMaskBytes), kMask};
  const Grid joined{backend().allocate(kMaskBytes), kMask};
  copy(backend(), on_host(alphas(1)), copied.buffer);
  backend().submit(JoinMask{copied, joined, {}, true});
  EXPECT_EQ(counters().submits, 2U);
  EXPECT_GE(counters().dispatches, 1U);
  EXPECT_EQ(counters().upload_bytes, kMaskBytes);
  EXPECT_EQ(counters().readback_bytes, 0U);

  EXPECT_TRUE(agree(floats_of(joined.buffer), alphas(1)));
  EXPECT_EQ(counters().readback_bytes, kMaskBytes);
}

TEST_P(GpuStreams, AMaskPassesToASiblingWithoutReadback) {
  const auto sibling = create_sibling();
  const BufferPtr mask = backend().allocate(kMaskBytes);
  const BufferPtr result = sibling->allocate(kMaskBytes);
  copy(backend(), on_host(alphas(1)), mask);
  copy(*sibling, mask, result);
  EXPECT_TRUE(agree(floats_of(result), alphas(1)));
  EXPECT_EQ(counters().readback_bytes, 0U);
  EXPECT_EQ(mask->gpu(), sibling->gpu());
}

TEST_P(GpuStreams, AFinishedFrameIsNotReadback) {
  EXPECT_FALSE(bytes_of(blur_background(backend())).empty());
  EXPECT_EQ(counters().submits, 1U);
  EXPECT_EQ(counters().readback_bytes, 0U);
}

CAMEO_RUN_ON(GpuStreams, gpu_variants());

}  // namespace
}  // namespace cameo::test
