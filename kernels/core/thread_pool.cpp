#include "kernels/core/thread_pool.h"

#include "kernels/core/geometry.h"

namespace cameo::cpu {

ThreadPool::ThreadPool(int threads) : threads_(std::max(threads, 1)) {
  if (threads_ == 1) return;
  job_ = std::make_shared<Job>(threads_ - 1);
  workers_ = Workers::share();
  workers_->add(job_);
}

ThreadPool::~ThreadPool() {
  if (workers_) workers_->remove(job_);
}

// Two ranges a thread leave room to even out a slow one.
int ThreadPool::range_length(int count, int grain) const {
  const int ranges = threads_ == 1 ? 1 : 2 * threads_;
  return round_up(std::max(divide_up(count, ranges), 1), grain);
}

void ThreadPool::dispatch(int count, const void* context, Job::Call call) {
  if (count <= 1 || !workers_) {
    for (int index = 0; index < count; ++index) call(context, index, 0);
    return;
  }
  job_->post(count, context, call);
  workers_->call(*job_);
  job_->finish();
}

}  // namespace cameo::cpu
