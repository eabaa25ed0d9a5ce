// What this core can do at best: multiply-adds from registers, and a copy of a frame.
#include <cstring>
#include <vector>

#include "kernels/ops/backends.h"
#include "tests/bench/bench.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/bench/limits.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cameo::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Two units with a latency of five need ten sums, and x86 has sixteen registers before AVX-512.
// Arm's widest cores have four units with a latency of four.
constexpr int kSums = HWY_ARCH_ARM ? 24 : 12;

// Returns how many it did. Each sum starts differently, so that the compiler cannot merge them.
double multiply_add(int steps, float* total) {
  const hn::ScalableTag<float> floats;
  const auto factor = hn::Set(floats, *total);
  hn::Vec<decltype(floats)> sums[kSums];
  for (int index = 0; index < kSums; ++index) sums[index] = hn::Iota(floats, index);
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 24
    for (auto& sum : sums) sum = hn::MulAdd(sum, factor, sum);
  }
  for (int index = 1; index < kSums; ++index) sums[0] = hn::Add(sums[0], sums[index]);
  *total = hn::GetLane(hn::SumOfLanes(floats, sums[0]));
  return static_cast<double>(steps) * kSums * static_cast<double>(hn::Lanes(floats));
}

}  // namespace
}  // namespace cameo::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "kernels/ops/common/cpu/dispatch.h"

namespace cameo::bench {
namespace {

HWY_EXPORT(multiply_add);

}  // namespace

void run_peak(benchmark::State& state) {
  constexpr int kSteps = 100'000;
  state.SetLabel(cpu::create_backend(1)->device_name());
  double count = 0;
  for ([[maybe_unused]] auto iteration : state) {
    float value = 1e-5F;  // The sums grow, but stay finite.
    benchmark::DoNotOptimize(&value);
    count = CAMEO_DISPATCH(multiply_add)(kSteps, &value);
    benchmark::DoNotOptimize(&value);
  }
  state.counters["multiply_adds"] = count;
}

void run_frame_copy(benchmark::State& state, Size size) {
  const size_t bytes = size_t{3} * size.width * size.height / 2;
  const std::vector<std::vector<uint8_t>> frames(kFrames, std::vector<uint8_t>(bytes, 1));
  std::vector<uint8_t> copy(bytes);
  size_t count = 0;
  for ([[maybe_unused]] auto iteration : state) {
    std::memcpy(copy.data(), frames[count++ % kFrames].data(), bytes);
    benchmark::DoNotOptimize(copy.data());
    benchmark::ClobberMemory();
  }
}

}  // namespace cameo::bench
#endif
