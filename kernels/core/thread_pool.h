// Spreads a kernel's tasks over threads.
#pragma once

#include <algorithm>
#include <memory>

#include "kernels/core/workers.h"

namespace cameo::cpu {

// One stream's use of the process's workers, for one caller at a time. The caller works too, as
// thread 0, and never waits for a worker that has not yet taken a task.
class ThreadPool : Pinned {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();

  // Returns the most threads that work on one run, the caller's included.
  int threads() const { return threads_; }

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
  int range_length(int count, int grain) const;
  void dispatch(int count, const void* context, Job::Call call);

  int threads_;
  // Both are null with one thread.
  std::shared_ptr<Job> job_;
  std::shared_ptr<Workers> workers_;
};

}  // namespace cameo::cpu
