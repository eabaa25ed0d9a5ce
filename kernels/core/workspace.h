// The threads and the temporary memory that CPU kernels work with.
#pragma once

#include <vector>

#include "kernels/core/buffer.h"
#include "kernels/core/geometry.h"
#include "kernels/core/thread_pool.h"

namespace cameo::cpu {

// The widest vector of any instruction set. Temporary rows have this much room after their end.
inline constexpr size_t kVectorBytes = 64;

// Returns how many items of this cost, in multiply-adds, are worth handing to another thread.
inline int grain_for(size_t cost) {
  constexpr size_t kLeastWork = 1 << 15;
  return static_cast<int>(divide_up(kLeastWork, std::max<size_t>(cost, 1)));
}

class Workspace {
 public:
  explicit Workspace(int threads) : pool(threads) {}

  // Memory that lasts until the next reset(), with any content. Kernels ask in the same order for
  // every frame, so a running stream allocates nothing. Not for use inside a task.
  template <class T>
  T* take(size_t count) {
    const size_t bytes = count * sizeof(T) + 2 * kVectorBytes;
    if (next_ == blocks_.size()) blocks_.emplace_back();
    BufferPtr& block = blocks_[next_++];
    if (!block || block->size() < bytes) block = allocate_host(bytes);
    return reinterpret_cast<T*>(block->map(Access::write));
  }

  template <class T>
  struct PerThread {
    T* data;
    size_t stride;

    T* operator[](int thread) const { return data + thread * stride; }
  };

  template <class T>
  PerThread<T> take_per_thread(size_t count) {
    const size_t stride = (round_up(count * sizeof(T), kVectorBytes) + kVectorBytes) / sizeof(T);
    return {take<T>(stride * pool.threads()), stride};
  }

  void reset() { next_ = 0; }

  ThreadPool pool;

 private:
  std::vector<BufferPtr> blocks_;
  size_t next_ = 0;
};

}  // namespace cameo::cpu
