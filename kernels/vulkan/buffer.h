// A Buffer on a Vulkan device.
#pragma once

#include <memory>
#include <mutex>

#include "kernels/vulkan/allocation.h"
#include "kernels/vulkan/completion.h"

namespace cameo::vulkan {

// Where host and GPU share memory, it is one mapped allocation. On a discrete card it is device
// memory, and gains a twin in host memory when it is first mapped. The bytes then cross the bus
// only when the other side has the newer ones.
class DeviceBuffer final : public Buffer {
 public:
  // `counters` may be null. If not, it is told whenever the host reads what the GPU wrote.
  DeviceBuffer(std::shared_ptr<Device> device, size_t size, std::shared_ptr<Counters> counters);

  uint8_t* map(Access access) override;
  std::shared_ptr<Gpu> gpu() const override { return device_; }

  const Device& device() const { return *device_; }
  VkBuffer get() const { return working_.get(); }

  // For a submission, which holds the device's lock from the first call to the last.
  bool needs_upload() const { return twin_ && newer_ == Side::host; }
  void record_upload(VkCommandBuffer commands) const;
  void submitted(const std::shared_ptr<Completion>& completion, Access access);

 private:
  enum class Side { neither, host, gpu };

  void record_copy(VkCommandBuffer commands, const Allocation& from, const Allocation& to) const;

  std::shared_ptr<Device> device_;
  std::shared_ptr<Counters> counters_;
  Allocation working_;
  std::mutex map_mutex_;  // Taken before the device's lock, which guards all that follows.
  Allocation twin_;
  Side newer_ = Side::neither;
  std::shared_ptr<Completion> last_write_;
  std::shared_ptr<Completion> last_use_;
};

}  // namespace cameo::vulkan
