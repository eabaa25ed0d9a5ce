// Asks for memory before it is needed.
#pragma once

#include <hwy/cache_control.h>

#include <atomic>
#include <cstdint>

namespace cameo::cpu {

// Short runs, and many rows side by side, are more than a processor's own prefetching follows.
inline void prefetch(const void* start, int bytes) {
  constexpr int kLine = 64;
  for (int i = 0; i < bytes; i += kLine) {
    hwy::Prefetch(static_cast<const uint8_t*>(start) + i);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // Or GCC drops the loop as idle.
  }
}

}  // namespace cameo::cpu
