// Watches and disturbs the plugin's use of Vulkan. The test program exports functions with the
// loader's names, so the plugin and GStreamer's Vulkan library call those first.
//
// Any test fails if it leaves a device open, or imports host memory that is not whole pages.
#pragma once

#include <cstdint>

namespace cameo::test {

struct VulkanCounts {
  int64_t objects = 0;       // Made by any vkCreate... or vkAllocate...
  int64_t live_objects = 0;  // Made less destroyed, without pipelines and what lies in a pool.
  int64_t devices = 0;
  int64_t pipelines = 0;
  int64_t cached_bytes = 0;  // That the first pipeline cache was made with.
  int64_t largest_allocation = 0;
  int64_t submits = 0;
  int64_t imports = 0;  // Of host pointers and file descriptors.
  int64_t live_imports = 0;
  // Memory is the host's once it is imported or mapped, and otherwise the card's.
  int64_t bytes_to_card = 0;
  int64_t bytes_to_host = 0;
  int64_t host_bindings = 0;  // Descriptors that show the host's memory to a shader.
};

// One at a time. Its counts start at 0, and its disturbances end with it.
class VulkanSpy {
 public:
  VulkanSpy();
  VulkanSpy(const VulkanSpy&) = delete;
  VulkanSpy& operator=(const VulkanSpy&) = delete;
  ~VulkanSpy();

  VulkanCounts counts() const;

  // For devices that are opened from now on.
  void look_discrete();

  // Submissions succeed, but reach the driver only at resume().
  void pause();
  void resume();

  // The next device to get this call is lost, and stays so.
  enum class Call { submit, wait };
  void lose_device_at(Call call);

  // After that many more allocations, all fail until restore_memory().
  void run_out_of_memory_after(int allocations);
  void restore_memory();

  void refuse_imports();
  void refuse_devices();
  // New memory holds this byte, as it would hold what its last user left.
  void soil_memory(uint8_t byte);
  // After that many more, each pipeline fails with this VkResult. 0 ends that.
  void fail_pipelines_after(int pipelines, int result);
  // For devices that are opened from now on.
  void shrink_memory_to(uint64_t bytes);

  // Lets the devices that are open now stay so after the test.
  void excuse_open_devices();
};

}  // namespace cameo::test
