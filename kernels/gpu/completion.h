// The token that stands for one submission.
#pragma once

#include <vulkan/vulkan.h>

#include <condition_variable>
#include <mutex>

namespace cameo::vulkan {

// It outlives the submission's fence, which is reused, so any thread may hold it for any time.
class Completion {
 public:
  VkResult wait() {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return result_ != VK_NOT_READY; });
    return result_;
  }

  void finish(VkResult result) {
    const std::lock_guard lock(mutex_);
    result_ = result;
    finished_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable finished_;
  VkResult result_ = VK_NOT_READY;
};

}  // namespace cameo::vulkan
