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
  while (jobs_.size() < kJobs) jobs_.emplace_back(device, scratch_);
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
  Submission& job = jobs_[submitted_ % kJobs];
  if (job.completion) check(job.completion->wait(), "finish its work");
  try {
    job.recorder.begin(dry_);
    record(job.recorder);
    job.recorder.end();
    enqueue(job);
  } catch (...) {
    job.recorder.release();
    throw;
  }
  if (!dry_) {
    ++counters_->submits;
    counters_->dispatches += job.recorder.work().dispatches;
    work_ += job.recorder.work();
  }
  {
    const std::lock_guard lock(mutex_);
    ++submitted_;
  }
  wake_.notify_one();
}

void Stream::drain() {
  for (const Submission& job : jobs_) {
    if (job.completion) check(job.completion->wait(), "finish its work");
  }
}

// Which buffers need an upload is decided under the lock, since another stream may share them.
void Stream::enqueue(Submission& job) {
  const auto& uses = job.recorder.uses();
  auto completion = std::make_shared<Completion>();
  const auto lock = device_.lock();
  std::array<VkCommandBuffer, 3> commands{};
  size_t count = 0;
  const auto add_if_any = [&](CommandBuffer& extra, auto needs, auto record) {
    if (std::none_of(uses.begin(), uses.end(),
                     [&](const Recorder::Use& use) { return (use.buffer->*needs)(); })) {
      return;
    }
    extra.begin();
    for (const Recorder::Use& use : uses) (use.buffer->*record)(extra.get());
    extra.end();
    commands[count++] = extra.get();
  };
  add_if_any(job.prologue, &DeviceBuffer::has_prologue, &DeviceBuffer::record_prologue);
  commands[count++] = job.recorder.get();
  add_if_any(job.epilogue, &DeviceBuffer::has_epilogue, &DeviceBuffer::record_release);
  device_.submit(std::span(commands).first(count), job.fence);
  for (const Recorder::Use& use : uses) use.buffer->submitted(completion, use.access);
  job.completion = std::move(completion);
}

void Stream::reap() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || reaped_ < submitted_; });
    if (reaped_ == submitted_) return;
    Submission& job = jobs_[reaped_++ % kJobs];
    lock.unlock();
    const std::shared_ptr<Completion> completion = job.completion;
    const VkResult result = device_.wait(job.fence);
    job.recorder.release();
    completion->finish(result);
    lock.lock();
  }
}

}  // namespace cameo::vulkan
