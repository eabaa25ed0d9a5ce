#include "kernels/cpu/thread_pool.h"

#include <chrono>
#include <system_error>

#include "kernels/core/error.h"
#include "kernels/core/geometry.h"

namespace cameo::cpu {

ThreadPool::ThreadPool(int threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) {
      workers_.emplace_back([this, thread] { serve(thread); });
    }
  } catch (const std::system_error& error) {
    stop();
    throw Error(Fault::memory, "Could not start ", threads, " threads: ", error.what(),
                ". Set the threads property lower.");
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

// Two ranges a thread leave room to even out a slow one.
int ThreadPool::range_length(int count, int grain) const {
  const int ranges = workers_.empty() ? 1 : 2 * threads();
  return round_up(std::max(divide_up(count, ranges), 1), grain);
}

void ThreadPool::dispatch(int count, const void* context, Call call) {
  if (count == 1 || workers_.empty()) {
    for (int index = 0; index < count; ++index) call(context, index, 0);
    return;
  }
  context_ = context;
  call_ = call;
  count_ = count;
  unfinished_ = count;
  unclaimed_ = count;
  if (sleepers_ > 0) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  work(0);
  while (unfinished_ > 0) std::this_thread::yield();
}

bool ThreadPool::work(int thread) {
  bool worked = false;
  for (int left = unclaimed_; left > 0;) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    call_(context_, count_ - left, thread);
    --unfinished_;
    worked = true;
    left = unclaimed_;
  }
  return worked;
}

void ThreadPool::serve(int thread) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kSpin = std::chrono::microseconds(100);
  while (true) {
    for (auto until = Clock::now() + kSpin; Clock::now() < until; std::this_thread::yield()) {
      if (work(thread)) until = Clock::now() + kSpin;
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, [&] { return stopping_ || unclaimed_ > 0; });
    --sleepers_;
    if (stopping_) return;
  }
}

}  // namespace cameo::cpu
