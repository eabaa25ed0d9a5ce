// Submits work without waiting for it, and holds what the work needs until it is done.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

#include "kernels/gpu/recorder.h"

namespace cameo::vulkan {

struct Submission {
  Submission(Device& device, BufferPool& scratch);

  Recorder recorder;
  CommandBuffer prologue;  // Uploads, and takes DMA-BUFs over.
  CommandBuffer epilogue;  // Hands them back, and reads results back.
  Fence fence;
  std::promise<VkResult> done;
  Completion completion;
};

// A thread of its own waits for each submission and releases its buffers at once. Leaving that to
// the next submission would starve a source that cannot send a frame until it gets one back.
class Stream : Pinned {
 public:
  Stream(Device& device, std::shared_ptr<Counters> counters);
  ~Stream();

  // Makes one submission of what `record` adds. It waits only if all submissions are still running.
  void submit(const std::function<void(Recorder&)>& record);
  void drain();

  // Dry submissions compute nothing, and are not counted.
  void set_dry(bool dry) { dry_ = dry; }
  const WorkCounters& work() const { return work_; }

 private:
  static constexpr size_t kInFlight = 3;

  void enqueue(Submission& submission);
  void reap();

  Device& device_;
  std::shared_ptr<Counters> counters_;
  BufferPool scratch_;
  std::deque<Submission> ring_;
  bool dry_ = false;
  WorkCounters work_;

  std::mutex mutex_;  // Guards the next three.
  uint64_t submitted_ = 0;
  uint64_t reaped_ = 0;
  bool stopping_ = false;
  std::condition_variable wake_;
  std::thread reaper_;
};

}  // namespace cameo::vulkan
