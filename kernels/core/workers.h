// The one set of threads that helps every stream of the process.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/core/buffer.h"

namespace cameo::cpu {

// A stream's current tasks, and a seat for each worker that may help with them.
class Job : Pinned {
 public:
  using Call = void (*)(const void* context, int index, int thread);

  explicit Job(int seats);

  // For the stream's own thread. Each post() is followed by a finish(), which works too.
  void post(int count, const void* context, Call call);
  void finish();

 private:
  friend class Workers;

  // Runs tasks until none is left to take.
  void work(int thread);

  // These three stay unchanged from when `unclaimed_` is raised until `unfinished_` falls to 0.
  const void* context_ = nullptr;
  Call call_ = nullptr;
  int count_ = 0;

  // Even threads take tasks from the front, and odd ones from the back. So a thread keeps to one
  // part of the picture from kernel to kernel, and finds it in its own cache.
  struct Unclaimed {
    int begin, end;
  };
  bool has_tasks() const {
    const Unclaimed tasks = unclaimed_;
    return tasks.begin < tasks.end;
  }

  std::atomic<Unclaimed> unclaimed_;
  std::atomic<int> unfinished_{0};
  std::atomic<bool> caller_sleeps_{false};
  std::mutex mutex_;
  std::condition_variable finished_;

  // The first `vacant_` are the free thread numbers. They change under the workers' mutex.
  std::vector<int> seats_;
  std::atomic<int> vacant_;
};

// A worker keeps its seat and spins briefly between the layers of a network, so that a dispatch
// takes no lock. It moves on when another stream calls, and sleeps between frames.
class Workers : Pinned {
 public:
  // Returns the process's workers. Their threads end when the last holder lets go.
  static std::shared_ptr<Workers> share();
  ~Workers();

  // Starts threads until there is one for each of the job's seats.
  void add(std::shared_ptr<Job> job);
  void remove(const std::shared_ptr<Job>& job);
  // Asks for help with tasks that were just posted.
  void call(const Job& job);

 private:
  using Clock = std::chrono::steady_clock;

  void serve();
  std::shared_ptr<Job> next_job();
  Clock::time_point help(Job& job, int thread, unsigned calls_seen) const;

  std::atomic<unsigned> calls_{0};
  std::atomic<const Job*> last_caller_{nullptr};  // Only compared.
  std::atomic<int> sleepers_{0};

  std::mutex mutex_;  // Guards all below.
  std::condition_variable wake_;
  std::vector<std::shared_ptr<Job>> jobs_;
  size_t turn_ = 0;  // Where the search for a job goes on, so that all streams get help.
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace cameo::cpu
