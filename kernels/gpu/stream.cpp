#include "kernels/gpu/stream.h"

#include <algorithm>

namespace cameo::vulkan {

Submission::Submission(Device& device, BufferPool& scratch)
    : recorder(device, scratch),
      prologue(device.connection(), VK_COMMAND_BUFFER_LEVEL_PRIMARY),
      epilogue(device.connection(), VK_COMMAND_BUFFER_LEVEL_PRIMARY),
      fence(device.create_fence()) {}

Stream::Stream(Device& device, std::shared_ptr<Counters> counters)
    : device_(device),
      counters_(std::move(counters)),
      scratch_([&device](size_t size) { return device.allocate(size); }) {
  while (ring_.size() < kInFlight) ring_.emplace_back(device, scratch_);
  reaper_ = std::thread([this] { reap(); });
}

Stream::~Stream() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  reaper_.join();
}

void Stream::submit(const std::function<void(Recorder&)>& record) {
  Submission& submission = ring_[submitted_ % kInFlight];
  if (submission.completion.valid()) check(submission.completion.get(), "finish its work");
  try {
    submission.recorder.begin(dry_);
    record(submission.recorder);
    submission.recorder.end();
    enqueue(submission);
  } catch (...) {
    submission.recorder.release();
    throw;
  }
  if (!dry_) {
    ++counters_->submits;
    counters_->dispatches += submission.recorder.work().dispatches;
    work_ += submission.recorder.work();
  }
  {
    const std::lock_guard lock(mutex_);
    ++submitted_;
  }
  wake_.notify_one();
}

void Stream::drain() {
  for (const Submission& submission : ring_) {
    if (submission.completion.valid()) check(submission.completion.get(), "finish its work");
  }
}

// Which buffers need an upload is decided under the lock, since another stream may share them.
void Stream::enqueue(Submission& submission) {
  const auto& uses = submission.recorder.uses();
  submission.done = {};
  Completion completion = submission.done.get_future();
  const auto lock = device_.lock();
  std::array<VkCommandBuffer, 3> commands{};
  size_t count = 0;
  const auto add_if_any = [&](CommandBuffer& extra, auto needs, auto record) {
    if (std::none_of(uses.begin(), uses.end(),
                     [&](const Recorder::Use& use) { return (use.buffer->*needs)(use.access); })) {
      return;
    }
    extra.begin();
    for (const Recorder::Use& use : uses) (use.buffer->*record)(extra.get(), use.access);
    extra.end();
    commands[count++] = extra.get();
  };
  for (const Recorder::Use& use : uses) use.buffer->flush();
  add_if_any(submission.prologue, &DeviceBuffer::has_prologue, &DeviceBuffer::record_prologue);
  commands[count++] = submission.recorder.get();
  add_if_any(submission.epilogue, &DeviceBuffer::has_epilogue, &DeviceBuffer::record_epilogue);
  device_.submit(std::span(commands).first(count), submission.fence, submission.recorder.awaited,
                 submission.recorder.signalled);
  for (const Recorder::Use& use : uses) use.buffer->submitted(completion, use.access);
  submission.completion = std::move(completion);
}

void Stream::reap() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || reaped_ < submitted_; });
    if (reaped_ == submitted_) return;
    Submission& submission = ring_[reaped_++ % kInFlight];
    lock.unlock();
    std::promise<VkResult> done = std::move(submission.done);
    const VkResult result = device_.wait(submission.fence);
    submission.recorder.release();
    done.set_value(result);
    lock.lock();
  }
}

}  // namespace cameo::vulkan
