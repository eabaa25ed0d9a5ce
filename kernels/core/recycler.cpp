#include "kernels/core/recycler.h"

#include <algorithm>
#include <list>
#include <mutex>

namespace cameo {

struct Recycler::Shelf {
  // A size that nobody asked for in this many requests belongs to a former resolution.
  static constexpr uint64_t kPatience = 256;

  struct Entry {
    BufferPtr buffer;
    uint64_t last_taken;
    bool lent;
  };

  std::mutex mutex;
  std::list<Entry> entries;
  uint64_t requests = 0;
};

Recycler::Recycler(Allocator allocate)
    : allocate_(std::move(allocate)), shelf_(std::make_shared<Shelf>()) {}

BufferPtr Recycler::take(size_t size) {
  std::unique_lock lock(shelf_->mutex);
  auto& entries = shelf_->entries;
  const uint64_t now = ++shelf_->requests;
  for (auto& entry : entries) {
    if (entry.buffer->size() == size) entry.last_taken = now;
  }
  entries.remove_if([&](const Shelf::Entry& entry) {
    return !entry.lent && now - entry.last_taken > Shelf::kPatience;
  });
  auto found = std::find_if(entries.begin(), entries.end(), [&](const Shelf::Entry& entry) {
    return !entry.lent && entry.buffer->size() == size;
  });
  if (found == entries.end()) found = entries.insert(found, {allocate_(size), now, false});
  found->lent = true;
  lock.unlock();
  return {found->buffer.get(), [shelf = shelf_, found](Buffer* /*buffer*/) {
            const std::lock_guard returning(shelf->mutex);
            found->lent = false;
          }};
}

}  // namespace cameo
