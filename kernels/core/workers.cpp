#include "kernels/core/workers.h"

#include <pthread.h>

#include <algorithm>
#include <numeric>
#include <system_error>

#include "kernels/core/error.h"

namespace cameo::cpu {
namespace {

// Longer than the gap between two layers, and far shorter than that between two frames.
constexpr auto kSpin = std::chrono::microseconds(100);

// False if the time ran out first.
template <class Condition>
bool spin_until(std::chrono::steady_clock::time_point until, const Condition& holds) {
  // A system call takes longer than most waits, but lets in a thread that has no core.
  constexpr unsigned kLooksPerYield = 4096;
  for (unsigned looks = 1; !holds(); ++looks) {
    if (looks % kLooksPerYield != 0) continue;
    if (std::chrono::steady_clock::now() >= until) return false;
    std::this_thread::yield();
  }
  return true;
}

}  // namespace

Job::Job(int seats) : seats_(seats), vacant_(seats) {
  std::iota(seats_.rbegin(), seats_.rend(), 1);
}

void Job::post(int count, const void* context, Call call) {
  context_ = context;
  call_ = call;
  count_ = count;
  unfinished_ = count;
  unclaimed_ = Unclaimed{0, count};
}

// With more streams than cores, a worker may lose its core in the middle of a task.
void Job::finish() {
  work(0);
  const auto done = [&] { return unfinished_ == 0; };
  if (done() || spin_until(std::chrono::steady_clock::now() + kSpin, done)) return;
  std::unique_lock lock(mutex_);
  caller_sleeps_ = true;
  finished_.wait(lock, done);
  caller_sleeps_ = false;
}

void Job::work(int thread) {
  const bool backwards = thread % 2 != 0;
  int done = 0;
  for (Unclaimed left = unclaimed_; left.begin < left.end;) {
    const Unclaimed rest =
        backwards ? Unclaimed{left.begin, left.end - 1} : Unclaimed{left.begin + 1, left.end};
    if (!unclaimed_.compare_exchange_weak(left, rest)) continue;
    call_(context_, backwards ? rest.end : left.begin, thread);
    ++done;
    left = unclaimed_;
  }
  if (done > 0 && (unfinished_ -= done) == 0 && caller_sleeps_) {
    const std::lock_guard lock(mutex_);
    finished_.notify_one();
  }
}

std::shared_ptr<Workers> Workers::share() {
  static std::mutex mutex;
  static std::weak_ptr<Workers> current;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Workers> workers = current.lock();
  if (!workers) current = workers = std::make_shared<Workers>();
  return workers;
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::add(std::shared_ptr<Job> job) {
  const std::lock_guard lock(mutex_);
  try {
    while (threads_.size() < job->seats_.size()) {
      pthread_setname_np(threads_.emplace_back([this] { serve(); }).native_handle(),
                         "cameo-worker");
    }
  } catch (const std::system_error& error) {
    throw Error(Fault::memory, "Could not start ", job->seats_.size() + 1,
                " threads: ", error.what(), ". Set the threads property lower.");
  }
  jobs_.push_back(std::move(job));
}

void Workers::remove(const std::shared_ptr<Job>& job) {
  const std::lock_guard lock(mutex_);
  std::erase(jobs_, job);
}

// A worker that gives up its seat just now looks at all jobs again, and so misses nothing.
void Workers::call(const Job& job) {
  const int wanted = std::min<int>(job.vacant_, job.count_ - 1);
  if (wanted <= 0) return;
  last_caller_ = &job;
  ++calls_;
  if (sleepers_ == 0) return;
  // Whoever is about to sleep has either seen the call, or waits once the lock is free.
  std::unique_lock lock(mutex_);
  lock.unlock();
  for (int woken = 0; woken < wanted; ++woken) wake_.notify_one();
}

std::shared_ptr<Job> Workers::next_job() {
  for (size_t tried = 0; tried < jobs_.size(); ++tried) {
    const std::shared_ptr<Job>& job = jobs_[turn_++ % jobs_.size()];
    if (job->has_tasks() && job->vacant_ > 0) return job;
  }
  return nullptr;
}

// Returns until when it is worth staying awake.
Workers::Clock::time_point Workers::help(Job& job, int thread, unsigned calls_seen) const {
  const auto is_called_away = [&] { return calls_ != calls_seen && last_caller_ != &job; };
  while (true) {
    job.work(thread);
    const Clock::time_point until = Clock::now() + kSpin;
    spin_until(until, [&] { return job.has_tasks() || is_called_away(); });
    if (!job.has_tasks()) return until;
  }
}

void Workers::serve() {
  Clock::time_point awake_until;
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const unsigned seen = calls_;
    const auto is_called = [&] { return calls_ != seen; };
    if (const std::shared_ptr<Job> job = next_job()) {
      const int thread = job->seats_[--job->vacant_];
      lock.unlock();
      awake_until = help(*job, thread, seen);
      lock.lock();
      job->seats_[job->vacant_++] = thread;
    } else if (Clock::now() < awake_until) {
      lock.unlock();
      spin_until(awake_until, is_called);
      lock.lock();
    } else {
      ++sleepers_;
      wake_.wait(lock, [&] { return stopping_ || is_called(); });
      --sleepers_;
      // It may be too late for these tasks, but more tend to follow.
      awake_until = Clock::now() + kSpin;
    }
  }
}

}  // namespace cameo::cpu
