#include "kernels/core/buffer_pool.h"

#include <algorithm>
#include <list>
#include <mutex>

namespace cameo {

struct BufferPool::Entries {
  // A size that nobody asked for in this many requests belongs to a former resolution.
  static constexpr uint64_t kMostIdleTakes = 256;

  struct Entry {
    BufferPtr buffer;
    uint64_t last_taken;
    bool lent;
  };

  std::mutex mutex;
  std::list<Entry> entries;
  uint64_t requests = 0;
};

BufferPool::BufferPool(Allocator allocate)
    : allocate_(std::move(allocate)), entries_(std::make_shared<Entries>()) {}

BufferPtr BufferPool::take(size_t size) {
  std::unique_lock lock(entries_->mutex);
  auto& entries = entries_->entries;
  const uint64_t now = ++entries_->requests;
  for (auto& entry : entries) {
    if (entry.buffer->size() == size) entry.last_taken = now;
  }
  entries.remove_if([&](const Entries::Entry& entry) {
    return !entry.lent && now - entry.last_taken > Entries::kMostIdleTakes;
  });
  auto found = std::find_if(entries.begin(), entries.end(), [&](const Entries::Entry& entry) {
    return !entry.lent && entry.buffer->size() == size;
  });
  if (found == entries.end()) found = entries.insert(found, {allocate_(size), now, false});
  found->lent = true;
  lock.unlock();
  return {found->buffer.get(), [pool = entries_, found](Buffer* /*buffer*/) {
            const std::lock_guard returning(pool->mutex);
            found->lent = false;
          }};
}

}  // namespace cameo
