#include "kernels/gpu/buffer.h"

#include "kernels/core/error.h"

namespace cameo::vulkan {

DeviceBuffer::DeviceBuffer(std::shared_ptr<Device> device, size_t size,
                           std::shared_ptr<Counters> counters)
    : SharedBuffer(size),
      device_(std::move(device)),
      counters_(std::move(counters)),
      working_(*device_, size,
               device_->discrete() ? Allocation::Place::device : Allocation::Place::host),
      needs_clearing_(device_->discrete()) {}

DeviceBuffer::DeviceBuffer(std::shared_ptr<Device> device, size_t size, External external)
    : SharedBuffer(size),
      device_(std::move(device)),
      read_external_(external.read),
      dma_buf_(external.dma_buf),
      needs_clearing_(external.exported) {
  if (external.across_bus) working_ = {*device_, size, Allocation::Place::device};
  (external.across_bus ? staging_ : working_) = std::move(external.allocation);
}

uint8_t* DeviceBuffer::map(Access access) {
  if (read_external_) {
    require(access == Access::read, "imported memory is mapped for writing");
    wait();
    return read_external_();
  }
  const std::lock_guard map_lock(map_mutex_);
  auto lock = device_->lock();
  if (working_.mapped() == nullptr && !staging_)
    staging_ = {*device_, size(), Allocation::Place::host};
  const bool reads_back = newer_ == Side::gpu;
  const auto conflict = access == Access::write ? last_use_ : last_write_;
  lock.unlock();

  if (conflict.valid()) check(conflict.get(), "finish its work");
  if (reads_back && staging_) {
    device_->run_now([&](VkCommandBuffer commands) { record_copy(commands, working_, staging_); });
  }
  if (reads_back && counters_) counters_->readback_bytes += size();

  lock.lock();
  if (reads_back) newer_ = Side::neither;
  if (access == Access::write) {
    newer_ = Side::host;
    needs_clearing_ = false;
  }
  return staging_ ? staging_.mapped() : working_.mapped();
}

void DeviceBuffer::renew() {
  const auto lock = device_->lock();
  newer_ = Side::host;
}

bool DeviceBuffer::try_publish(const Fail& fail) noexcept try {
  const std::lock_guard map_lock(map_mutex_);
  auto lock = device_->lock();
  if (!needs_upload()) return true;
  lock.unlock();
  device_->run_now([&](VkCommandBuffer commands) { record_upload(commands); });
  lock.lock();
  if (newer_ == Side::host) newer_ = Side::neither;
  return true;
} catch (const std::exception& failure) {
  fail(failure.what());
  return false;
}

bool DeviceBuffer::try_wait(const Fail& fail) noexcept try {
  wait();
  return true;
} catch (const std::exception& failure) {
  fail(failure.what());
  return false;
}

void DeviceBuffer::wait() {
  auto lock = device_->lock();
  const std::array writers{last_upload_, last_write_};
  lock.unlock();
  for (const auto& writer : writers) {
    if (writer.valid()) check(writer.get(), "finish its work");
  }
}

void DeviceBuffer::record_acquire(VkCommandBuffer commands, VkPipelineStageFlags stages,
                                  VkAccessFlags access) const {
  if (has_epilogue()) record_handover(commands, working_, true);
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT, access};
  vkCmdPipelineBarrier(commands,
                       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                       stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

void DeviceBuffer::record_release(VkCommandBuffer commands) const {
  if (has_epilogue()) record_handover(commands, working_, false);
}

void DeviceBuffer::record_prologue(VkCommandBuffer commands) const {
  if (has_epilogue()) record_handover(commands, working_, true);
  if (needs_clearing_) vkCmdFillBuffer(commands, get(), 0, VK_WHOLE_SIZE, 0);
  if (needs_upload()) record_upload(commands);
}

void DeviceBuffer::record_upload(VkCommandBuffer commands) const {
  if (dma_buf_) record_handover(commands, staging_, true);
  record_copy(commands, staging_, working_);
  if (dma_buf_) record_handover(commands, staging_, false);
}

// Passing ownership is what makes a driver flush or drop its caches of shared memory.
void DeviceBuffer::record_handover(VkCommandBuffer commands, const Allocation& allocation,
                                   bool to_us) const {
  const uint32_t ours = connection().family;
  const uint32_t theirs = device_->foreign_family();
  const VkBufferMemoryBarrier barrier{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                      nullptr,
                                      VK_ACCESS_MEMORY_WRITE_BIT,
                                      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                      to_us ? theirs : ours,
                                      to_us ? ours : theirs,
                                      allocation.get(),
                                      0,
                                      VK_WHOLE_SIZE};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 1, &barrier, 0, nullptr);
}

void DeviceBuffer::record_copy(VkCommandBuffer commands, const Allocation& from,
                               const Allocation& to) const {
  const VkBufferCopy region{0, 0, size()};
  vkCmdCopyBuffer(commands, from.get(), to.get(), 1, &region);
}

void DeviceBuffer::submitted(const Completion& completion, Access access) {
  last_use_ = completion;
  needs_clearing_ = false;
  if (needs_upload()) last_upload_ = completion;
  if (newer_ == Side::host) newer_ = Side::neither;
  if (access == Access::write) {
    last_write_ = completion;
    newer_ = Side::gpu;
  }
}

}  // namespace cameo::vulkan
