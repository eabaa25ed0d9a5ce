// A Buffer on a Vulkan device.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/gpu/allocation.h"
#include "kernels/gpu/shared_buffer.h"

namespace cameo::vulkan {

// Stands for one submission. It outlives that one's fence, so any thread may keep a copy.
using Completion = std::shared_future<VkResult>;

// Memory that is shared with the world outside Vulkan.
struct External {
  std::function<uint8_t*()> read;  // How the host reads it. It outlives `allocation`.
  Allocation allocation;
  bool dma_buf = false;     // Its owner between submissions is another device.
  bool across_bus = false;  // Shaders should read a copy.
  bool exported = false;    // It is new, and holds whatever the driver left there.
  size_t tail = 0;          // The last bytes, which the allocation lacks. It is `across_bus` then.
};

// In Place::host, it is one mapped allocation. In Place::device it has a staging buffer in host
// memory, which is imported or made at the first mapping. The bytes then move only when the other
// side has the newer ones. If the host has read one result, the next comes back with its
// submission.
class DeviceBuffer final : public SharedBuffer {
 public:
  // `counters` may be null. If not, it is told whenever the host reads what the GPU wrote.
  DeviceBuffer(std::shared_ptr<Device> device, size_t size, Allocation::Place place,
               std::shared_ptr<Counters> counters);
  // Wraps external memory, which the host cannot write.
  DeviceBuffer(std::shared_ptr<Device> device, size_t size, External external);

  uint8_t* map(Access access) override;
  std::shared_ptr<Gpu> gpu() const override { return device_; }

  VkBuffer get() const override { return working_.get(); }
  Connection& connection() const override { return device_->connection(); }
  bool try_publish(const Fail& fail) noexcept override;
  bool try_wait(const Fail& fail) noexcept override;
  void record_acquire(VkCommandBuffer commands, VkPipelineStageFlags stages,
                      VkAccessFlags access) const override;
  void record_release(VkCommandBuffer commands) const override;

  const Device& device() const { return *device_; }
  // Says that the owner of external memory has put new bytes into it.
  void renew();

  // For a submission, which holds the device's lock from the first call to the last.
  void flush() const;
  bool has_prologue(Access /*access*/) const {
    return needs_clearing_ || needs_upload() || is_foreign();
  }
  bool has_epilogue(Access access) const { return is_foreign() || comes_back(access); }
  void record_prologue(VkCommandBuffer commands, Access access) const;
  void record_epilogue(VkCommandBuffer commands, Access access) const;
  void submitted(const Completion& completion, Access access);

 private:
  enum class Side { neither, host, gpu };

  void wait();
  bool is_foreign() const { return dma_buf_ && !staging_; }
  bool comes_back(Access access) const { return access == Access::write && staging_ && was_read_; }
  HostMapping* host() const { return (staging_ ? staging_ : working_).host(); }
  bool needs_upload() const { return staging_ && newer_ == Side::host; }
  void record_upload(VkCommandBuffer commands) const;
  void record_copy(VkCommandBuffer commands, const Allocation& from, const Allocation& to) const;
  void record_handover(VkCommandBuffer commands, const Allocation& allocation, bool to_us) const;

  std::shared_ptr<Device> device_;
  std::shared_ptr<Counters> counters_;
  std::function<uint8_t*()> read_external_;
  bool dma_buf_ = false;
  Allocation working_;
  std::mutex map_mutex_;  // Taken before the device's lock, which guards all that follows.
  Allocation staging_;
  Side newer_ = Side::neither;
  bool was_read_ = false;       // Since the GPU last wrote it.
  bool has_come_back_ = false;  // What the GPU last wrote is in the staging buffer.
  std::vector<uint8_t> tail_;
  // Nothing writes a frame's padding, and what the device held there before must not leave it.
  bool needs_clearing_ = false;
  Completion last_upload_;
  Completion last_write_;
  Completion last_use_;
};

}  // namespace cameo::vulkan
