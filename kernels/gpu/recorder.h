// Records dispatches, and derives their barriers from the bytes that each one touches.
#pragma once

#include <cstring>
#include <vector>

#include "kernels/core/buffer_pool.h"
#include "kernels/gpu/buffer.h"
#include "kernels/gpu/shader.h"

namespace cameo::vulkan {

class Recorder {
 public:
  // A buffer that the commands touch. Holding it keeps it alive.
  struct Use {
    BufferPtr holder;
    DeviceBuffer* buffer;
    Access access;
  };

  // This one records a submission, and the next a part that include() adds to any number of them.
  Recorder(Device& device, BufferPool& scratch);
  explicit Recorder(Device& device);

  // The dispatches of a dry recording have no groups. They only make the driver get ready.
  void begin(bool dry = false);
  void end() { commands_.end(); }
  // Keeps something alive until release(), as is done with every buffer that the commands touch.
  void hold(std::shared_ptr<void> object) { held_.push_back(std::move(object)); }
  // Call this once the commands have run, or will not.
  void release();

  // Runs at least `invocations` of a generated shader.
  template <class Shader>
  void dispatch(const Shader& shader, size_t invocations) {
    Variant variant{Shader::kCode};
    static_assert(sizeof(shader.push) <= kPushBytes &&
                  sizeof(shader.constants) <= sizeof(variant.constants));
    std::memcpy(variant.constants.data(), &shader.constants, sizeof(shader.constants));
    dispatch(variant, shader.bindings(), Shader::kWritten,
             std::as_bytes(std::span(&shader.push, 1)), invocations);
  }
  void copy(const Range& from, const Range& to);
  void clear(const Range& range);
  void include(const Recorder& secondary);
  // Announces a transfer that the caller records next.
  VkBuffer access(const Range& range, Access access);

  bool can_bind(const Range& range) const { return range.bound_size() <= device_.binding_limit(); }

  // Gives temporary buffers on the device. Only the recorder of a submission has it.
  BufferPool& scratch() const { return *scratch_; }
  bool dry() const { return dry_; }
  const Device& device() const { return device_; }
  VkCommandBuffer get() const { return commands_.get(); }
  const std::vector<Use>& uses() const { return uses_; }
  const WorkCounters& work() const { return work_; }
  void count_network() { ++work_.recordings; }

  // The submission's semaphores, if any. Whoever sets one also has it held.
  VkSemaphore awaited = VK_NULL_HANDLE;
  VkSemaphore signalled = VK_NULL_HANDLE;

 private:
  struct Touch {
    VkDescriptorBufferInfo bytes;
    Access access;
  };

  // `ranges` has a null for each binding that the shader lacks, and `written` a bit for each
  // output.
  void dispatch(const Variant& variant, const std::array<const Range*, kBindings>& ranges,
                uint32_t written, std::span<const std::byte> push, size_t invocations);
  DeviceBuffer& use(const BufferPtr& buffer, Access access);
  Touch touch(const Range& range, Access access);
  Touch transfer(const Range& range, Access access);
  void order(std::span<const Touch> touches);
  VkDescriptorSet next_set();

  Device& device_;
  BufferPool* scratch_ = nullptr;
  std::vector<std::shared_ptr<void>> held_;
  // Sets are kept from one recording to the next, and only written again.
  std::vector<Handle<VkDescriptorPool, vkDestroyDescriptorPool>> pools_;
  std::vector<VkDescriptorSet> sets_;
  size_t sets_used_ = 0;
  std::vector<Use> uses_;
  std::vector<Touch> since_barrier_;
  WorkCounters work_;
  bool dry_ = false;
  CommandBuffer commands_;
};

}  // namespace cameo::vulkan
