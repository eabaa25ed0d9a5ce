// Spreads a kernel's tasks over threads.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/core/buffer.h"

namespace cameo::cpu {

// The caller works too, and never waits for a thread that has not yet taken a task. Between the
// layers of a network the other threads spin briefly; between frames they sleep.
class ThreadPool : Pinned {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  // Calls task(index, thread) for each index below `count`, and returns when all are done.
  // Tasks must not throw.
  template <class Task>
  void run(int count, const Task& task) {
    dispatch(count, &task, [](const void* context, int index, int thread) {
      (*static_cast<const Task*>(context))(index, thread);
    });
  }

  // Calls task(begin, end, thread) on ranges that cover 0..count. Each begins at a multiple of
  // `grain`, the least amount of work that is worth handing to another thread.
  template <class Task>
  void run_ranges(int count, int grain, const Task& task) {
    const int length = range_length(count, grain);
    run((count + length - 1) / length, [&](int index, int thread) {
      task(index * length, std::min(count, (index + 1) * length), thread);
    });
  }

 private:
  using Call = void (*)(const void*, int, int);

  int range_length(int count, int grain) const;
  void dispatch(int count, const void* context, Call call);
  bool work(int thread);
  void serve(int thread);
  void stop();

  // These three stay unchanged from when `unclaimed_` is raised until `unfinished_` falls to 0.
  const void* context_ = nullptr;
  Call call_ = nullptr;
  int count_ = 0;

  std::atomic<int> unclaimed_{0};
  std::atomic<int> unfinished_{0};
  std::atomic<int> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;  // Guarded by `mutex_`.
  std::vector<std::thread> workers_;
};

}  // namespace cameo::cpu
