#include "kernels/vulkan/buffer.h"

namespace cameo::vulkan {

DeviceBuffer::DeviceBuffer(std::shared_ptr<Device> device, size_t size,
                           std::shared_ptr<Counters> counters)
    : Buffer(size),
      device_(std::move(device)),
      counters_(std::move(counters)),
      working_(*device_, size,
               device_->discrete() ? Allocation::Place::device : Allocation::Place::host) {}

uint8_t* DeviceBuffer::map(Access access) {
  const std::lock_guard map_lock(map_mutex_);
  auto lock = device_->lock();
  if (working_.mapped() == nullptr && !twin_) twin_ = {*device_, size(), Allocation::Place::host};
  const bool reads_back = newer_ == Side::gpu;
  const auto conflict = access == Access::write ? last_use_ : last_write_;
  lock.unlock();

  if (conflict) check(conflict->wait(), "finish its work");
  if (reads_back && twin_) {
    device_->run_now([&](VkCommandBuffer commands) { record_copy(commands, working_, twin_); });
  }
  if (reads_back && counters_) counters_->readback_bytes += size();

  lock.lock();
  if (reads_back) newer_ = Side::neither;
  if (access == Access::write) newer_ = Side::host;
  return twin_ ? twin_.mapped() : working_.mapped();
}

void DeviceBuffer::record_upload(VkCommandBuffer commands) const {
  record_copy(commands, twin_, working_);
}

void DeviceBuffer::record_copy(VkCommandBuffer commands, const Allocation& from,
                               const Allocation& to) const {
  const VkBufferCopy region{0, 0, size()};
  vkCmdCopyBuffer(commands, from.get(), to.get(), 1, &region);
}

void DeviceBuffer::submitted(const std::shared_ptr<Completion>& completion, Access access) {
  last_use_ = completion;
  if (newer_ == Side::host) newer_ = Side::neither;
  if (access == Access::write) {
    last_write_ = completion;
    newer_ = Side::gpu;
  }
}

}  // namespace cameo::vulkan
