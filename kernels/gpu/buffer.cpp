#include "kernels/gpu/buffer.h"

#include "kernels/core/error.h"
#include "kernels/core/geometry.h"

namespace cameo::vulkan {

DeviceBuffer::DeviceBuffer(std::shared_ptr<Device> device, size_t size, Allocation::Place place,
                           std::shared_ptr<Counters> counters)
    : SharedBuffer(size),
      device_(std::move(device)),
      counters_(std::move(counters)),
      working_(*device_, size, place),
      needs_clearing_(place == Allocation::Place::device) {}

DeviceBuffer::DeviceBuffer(std::shared_ptr<Device> device, size_t size, External external)
    : SharedBuffer(size),
      device_(std::move(device)),
      read_external_(external.read),
      dma_buf_(external.dma_buf),
      tail_(external.tail),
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
  if (host() == nullptr) staging_ = {*device_, size(), Allocation::Place::host};
  const bool reads_back = newer_ == Side::gpu;
  const bool fetches = reads_back && staging_ && !has_come_back_;
  const auto conflict = access == Access::read ? last_write_ : last_use_;
  lock.unlock();

  if (conflict.valid()) check(conflict.get(), "finish its work");
  if (fetches)
    device_->run_now([&](VkCommandBuffer commands) { record_copy(commands, working_, staging_); });
  if (reads_back) host()->expire();
  if (reads_back && counters_) counters_->readback_bytes += size();
  uint8_t* bytes = host()->open(access);

  lock.lock();
  if (reads_back) {
    newer_ = Side::neither;
    was_read_ = true;
  }
  if (access != Access::read) {
    newer_ = Side::host;
    needs_clearing_ = false;
  }
  return bytes;
}

void DeviceBuffer::renew() {
  const uint8_t* end = tail_.empty() ? nullptr : read_external_() + size();
  const auto lock = device_->lock();
  std::copy(end - tail_.size(), end, tail_.begin());
  newer_ = Side::host;
}

void DeviceBuffer::flush() const {
  if (newer_ == Side::host && host() != nullptr) host()->flush();
}

bool DeviceBuffer::try_publish(const Fail& fail) noexcept try {
  const std::lock_guard map_lock(map_mutex_);
  auto lock = device_->lock();
  flush();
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
  if (is_foreign()) record_handover(commands, working_, true);
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT, access};
  vkCmdPipelineBarrier(commands,
                       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                       stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

void DeviceBuffer::record_release(VkCommandBuffer commands) const {
  if (is_foreign()) record_handover(commands, working_, false);
}

void DeviceBuffer::record_prologue(VkCommandBuffer commands, Access /*access*/) const {
  if (is_foreign()) record_handover(commands, working_, true);
  if (needs_clearing_) vkCmdFillBuffer(commands, get(), 0, VK_WHOLE_SIZE, 0);
  if (needs_upload()) record_upload(commands);
}

void DeviceBuffer::record_epilogue(VkCommandBuffer commands, Access access) const {
  record_release(commands);
  if (comes_back(access)) record_copy(commands, working_, staging_);
}

void DeviceBuffer::record_upload(VkCommandBuffer commands) const {
  if (dma_buf_) record_handover(commands, staging_, true);
  record_copy(commands, staging_, working_);
  if (!tail_.empty()) {
    std::vector<uint8_t> words = tail_;
    words.resize(round_up(words.size(), sizeof(uint32_t)));
    vkCmdUpdateBuffer(commands, get(), size() - tail_.size(), words.size(), words.data());
  }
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
  const VkBufferCopy region{0, 0, size() - tail_.size()};
  vkCmdCopyBuffer(commands, from.get(), to.get(), 1, &region);
}

void DeviceBuffer::submitted(const Completion& completion, Access access) {
  last_use_ = completion;
  needs_clearing_ = false;
  if (needs_upload()) last_upload_ = completion;
  if (newer_ == Side::host) newer_ = Side::neither;
  if (access == Access::write) {
    has_come_back_ = comes_back(access);
    was_read_ = false;
    last_write_ = completion;
    newer_ = Side::gpu;
  }
}

}  // namespace cameo::vulkan
