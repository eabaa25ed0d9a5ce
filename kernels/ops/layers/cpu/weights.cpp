#include "kernels/ops/layers/cpu/weights.h"

#include <cstring>
#include <map>
#include <mutex>

namespace cameo::cpu {

// Buffers of one size nearly always differ in their first bytes, so no hash is needed.
BufferPtr share_weights(BufferPtr packed) {
  static std::mutex mutex;
  static std::multimap<size_t, std::weak_ptr<Buffer>> by_size;
  static size_t next_sweep = 0;
  const std::lock_guard lock(mutex);
  if (by_size.size() >= next_sweep) {
    std::erase_if(by_size, [](const auto& entry) { return entry.second.expired(); });
    next_sweep = 2 * by_size.size() + 1;
  }
  const auto [first, end] = by_size.equal_range(packed->size());
  for (auto entry = first; entry != end; ++entry) {
    BufferPtr known = entry->second.lock();
    if (known &&
        std::memcmp(known->map(Access::read), packed->map(Access::read), packed->size()) == 0) {
      return known;
    }
  }
  by_size.emplace(packed->size(), packed);
  return packed;
}

}  // namespace cameo::cpu
