// Watches every thread's calls to the C library's allocators, and to mmap().
#pragma once

#include <cstddef>

namespace cameo::test {

// The size of the largest allocation since the last call.
size_t take_largest_allocation();

}  // namespace cameo::test
