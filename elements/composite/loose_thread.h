// A thread for a source or a decoder, which can block even when told to stop.
#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "kernels/core/buffer.h"

namespace cameo {

// It gets a moment to end, and is otherwise left behind. So its work must own all that it uses.
class LooseThread : Pinned {
 public:
  // Calls work(abandoned), which is to return soon after that flag is set.
  template <class Work>
  explicit LooseThread(Work work) {
    std::packaged_task task(
        [abandoned = abandoned_, work = std::move(work)]() mutable { work(*abandoned); });
    ended_ = task.get_future();
    thread_ = std::thread(std::move(task));
  }

  ~LooseThread() {
    *abandoned_ = true;
    ended_.wait_for(std::chrono::milliseconds(500)) == std::future_status::ready ? thread_.join()
                                                                                 : thread_.detach();
  }

 private:
  std::shared_ptr<std::atomic<bool>> abandoned_ = std::make_shared<std::atomic<bool>>(false);
  std::future<void> ended_;
  std::thread thread_;
};

}  // namespace cameo
