// What the process holds.
#pragma once

#include <cstdint>
#include <span>

#include "tests/elements/transfer/vulkan_spy.h"

namespace cameo::test {

struct Usage {
  static Usage now(const VulkanSpy& spy);

  int64_t heap_kb;
  int64_t resident_kb;
  int64_t descriptors;
  int64_t threads;
  int64_t vulkan_objects;
};

// Compares the least of each in the last quarter with that in the second, and prints both. The
// first quarter warms up, and the least leaves out what was only on its way through.
void expect_flat(std::span<const Usage> samples);

}  // namespace cameo::test
