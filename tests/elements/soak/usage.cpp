#include "tests/elements/soak/usage.h"

#include <gtest/gtest.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace cameo::test {
namespace {

int64_t entries_of(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

struct Gauge {
  const char* name;
  int64_t Usage::*value;
  int64_t slack;
};

// GLib keeps up to two idle threads for a while.
constexpr Gauge kGauges[] = {{"heap, kB", &Usage::heap_kb, 1000},
                             {"resident, kB", &Usage::resident_kb, 8000},
                             {"descriptors", &Usage::descriptors, 0},
                             {"threads", &Usage::threads, 2},
                             {"Vulkan objects", &Usage::vulkan_objects, 4}};

}  // namespace

Usage Usage::now(const VulkanSpy& spy) {
  malloc_trim(0);
  const struct mallinfo2 heap = mallinfo2();
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return {static_cast<int64_t>(heap.uordblks + heap.hblkhd) / 1000, pages * getpagesize() / 1000,
          entries_of("/proc/self/fd"), entries_of("/proc/self/task"), spy.counts().live_objects};
}

void expect_flat(std::span<const Usage> samples) {
  constexpr size_t kWarmEnough = 16;  // In a shorter run, pools are still growing.
  const size_t quarter = samples.size() / 4;
  ASSERT_GT(quarter, 0U);
  for (const Gauge& gauge : kGauges) {
    const bool of_memory = gauge.value == &Usage::heap_kb || gauge.value == &Usage::resident_kb;
    if (of_memory && samples.size() < kWarmEnough) continue;
    const auto least = [&](std::span<const Usage> part) {
      return std::ranges::min(part, {}, gauge.value).*gauge.value;
    };
    const int64_t early = least(samples.subspan(quarter, quarter));
    const int64_t late = least(samples.last(quarter));
    std::cout << "  " << gauge.name << ": " << early << ", and then " << late << '\n';
    EXPECT_LE(late, early + gauge.slack) << gauge.name;
  }
}

}  // namespace cameo::test
