// Records dispatches, and derives their barriers from the bytes that each one touches.
#pragma once

#include <initializer_list>
#include <vector>

#include "kernels/vulkan/buffer.h"

namespace cameo::vulkan {

// Bytes of a DeviceBuffer. An empty range stands for a binding that the kernel does not read.
struct Range {
  BufferPtr buffer;
  size_t offset = 0;
  size_t size = 0;

  // A binding starts at an aligned offset, and so this many bytes before the range.
  uint32_t lead() const { return offset % kTensorAlignment; }
  size_t bound_size() const { return round_up(lead() + size, sizeof(uint32_t)); }
};

class Recorder {
 public:
  // A buffer that the commands touch. Holding it keeps it alive.
  struct Use {
    BufferPtr holder;
    DeviceBuffer* buffer;
    Access access;
  };

  Recorder(Device& device, VkCommandBufferLevel level);

  // The dispatches of a dry recording have no groups. They only make the driver get ready.
  void begin(bool dry = false);
  void end() { commands_.end(); }
  // Lets go of the buffers, once the commands have run or will not.
  void release() { uses_.clear(); }

  // Runs at least `invocations` of a kernel. The first range is its output.
  template <class Push>
  void dispatch(const Kernel& kernel, std::initializer_list<Range> ranges, const Push& push,
                size_t invocations) {
    static_assert(sizeof(Push) <= kPushBytes);
    dispatch(kernel, ranges, &push, sizeof(Push), invocations);
  }
  void copy(const Range& from, const Range& to);
  void clear(const Range& range);
  void include(const Recorder& secondary);
  // Announces a transfer that the caller records next.
  VkBuffer access(const Range& range, Access access);

  bool can_bind(const Range& range) const { return range.bound_size() <= device_.binding_limit(); }

  bool dry() const { return dry_; }
  const Device& device() const { return device_; }
  VkCommandBuffer get() const { return commands_.get(); }
  const std::vector<Use>& uses() const { return uses_; }
  const Tally& tally() const { return tally_; }
  void count_network() { ++tally_.recordings; }

 private:
  struct Touch {
    VkDescriptorBufferInfo bytes;
    Access access;
  };

  void dispatch(const Kernel& kernel, std::initializer_list<Range> ranges, const void* push,
                uint32_t push_bytes, size_t invocations);
  DeviceBuffer& use(const BufferPtr& buffer, Access access);
  Touch touch(const Range& range, Access access);
  Touch transfer(const Range& range, Access access);
  void order(std::span<const Touch> touches);
  VkDescriptorSet next_set();

  Device& device_;
  // Sets are kept from one recording to the next, and only written again.
  std::vector<Handle<VkDescriptorPool, vkDestroyDescriptorPool>> pools_;
  std::vector<VkDescriptorSet> sets_;
  size_t sets_used_ = 0;
  std::vector<Use> uses_;
  std::vector<Touch> since_barrier_;
  Tally tally_;
  bool dry_ = false;
  CommandBuffer commands_;
};

}  // namespace cameo::vulkan
