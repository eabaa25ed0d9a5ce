// An open Vulkan device with one compute queue.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/shared_bytes.h"
#include "kernels/gpu/connection.h"
#include "kernels/gpu/gpu.h"
#include "kernels/gpu/handle.h"
#include "kernels/gpu/pipelines.h"

namespace cameo::vulkan {

// The ways of sharing memory that are enabled on a device. A missing function is null.
struct Extensions {
  PFN_vkGetMemoryHostPointerPropertiesEXT get_host_properties = nullptr;
  size_t host_alignment = 0;
  PFN_vkGetMemoryFdKHR get_fd = nullptr;
  PFN_vkGetMemoryFdPropertiesKHR get_fd_properties = nullptr;
  bool dma_buf = false;
  bool modifiers = false;
  bool foreign_queue = false;
  // For sync files.
  PFN_vkImportSemaphoreFdKHR import_semaphore = nullptr;
  PFN_vkGetSemaphoreFdKHR export_semaphore = nullptr;
};

// A command buffer with a pool of its own, so that no two threads share one.
class CommandBuffer {
 public:
  CommandBuffer(const Connection& connection, VkCommandBufferLevel level);

  // Discards what was recorded. A primary buffer runs once, after all earlier work on the queue,
  // and leaves its results visible to the host. A secondary one runs any number of times.
  void begin();
  void end();
  // Makes all that follows wait for all that precedes.
  void barrier() const;

  VkCommandBuffer get() const { return buffer_; }

 private:
  VkDevice device_;
  bool primary_;
  Handle<VkCommandPool, vkDestroyCommandPool> pool_;
  VkCommandBuffer buffer_ = VK_NULL_HANDLE;
};

class Device final : public Gpu, public std::enable_shared_from_this<Device> {
 public:
  Device(std::unique_ptr<Connection> connection, const CapabilityOverride& capabilities);

  BufferPtr allocate(size_t size) override;
  // Returns memory for weights, tensors and masks, which the host seldom touches. `counters` may be
  // null.
  BufferPtr allocate_working(size_t size, std::shared_ptr<Counters> counters);
  bool has_cached_memory() const override {
    return types_with(VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0;
  }

  VkDevice get() const { return connection_->device; }
  Connection& connection() const { return *connection_; }
  const Extensions& extensions() const { return extensions_; }
  // Returns the queue family that stands for other devices.
  uint32_t foreign_family() const {
    return extensions_.foreign_queue ? VK_QUEUE_FAMILY_FOREIGN_EXT : VK_QUEUE_FAMILY_EXTERNAL;
  }
  const std::string& name() const { return name_; }
  const std::string& driver() const { return driver_; }
  const VkPhysicalDeviceMemoryProperties& memory() const { return memory_; }
  // Returns a bit for each type of memory that has all these properties.
  uint32_t types_with(VkMemoryPropertyFlags properties) const;
  // Returns whether the device sees what is still in the CPU's caches.
  bool snoops() const {
    return types_with(VK_MEMORY_PROPERTY_HOST_CACHED_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) !=
           0;
  }
  Pipelines& pipelines() { return pipelines_; }
  SharedBytes& shared_bytes() { return shared_bytes_; }

  // Returns whether its own memory lies across a bus.
  bool discrete() const { return discrete_; }
  size_t binding_limit() const { return binding_limit_; }
  uint32_t largest_group() const { return largest_group_; }
  // Returns the size of the largest device-local heap.
  size_t total_memory() const { return memory_.memoryHeaps[heap()].size; }
  size_t free_memory() const;
  bool lost() const { return lost_; }

  // Guards the state of every DeviceBuffer, which must change in the queue's order. It is taken
  // before the connection's lock, and nothing waits for the GPU while it holds it.
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  Fence create_fence() const;
  // The caller holds lock(). All later work waits for `after` too.
  void submit(std::span<const VkCommandBuffer> commands, const Fence& fence,
              VkSemaphore after = VK_NULL_HANDLE, VkSemaphore signal = VK_NULL_HANDLE);
  VkResult wait(const Fence& fence);

  // Records commands, runs them after all earlier work, and waits.
  void run_now(const std::function<void(VkCommandBuffer)>& record);

 private:
  uint32_t heap() const;
  VkResult note(VkResult result);

  std::unique_ptr<Connection> connection_;
  Extensions extensions_;
  std::string name_;
  std::string driver_;
  VkPhysicalDeviceMemoryProperties memory_{};
  bool discrete_ = false;
  size_t binding_limit_ = 0;
  uint32_t largest_group_ = 0;
  size_t most_free_ = 0;
  std::atomic<bool> lost_{false};
  Pipelines pipelines_;
  SharedBytes shared_bytes_;
  std::mutex mutex_;

  std::mutex one_shot_mutex_;  // Taken before `mutex_`.
  CommandBuffer one_shot_;
  Fence one_shot_fence_;
};

// Returns those of `names` that the device has.
std::vector<const char*> offered_extensions(VkPhysicalDevice physical,
                                            std::vector<const char*> names);

// Returns its name and version.
std::string driver_of(VkPhysicalDevice physical);

std::vector<VkQueueFamilyProperties> queue_families(VkPhysicalDevice physical);

inline Device& device_of(Gpu& gpu) { return dynamic_cast<Device&>(gpu); }

}  // namespace cameo::vulkan
