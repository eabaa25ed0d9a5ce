// The host's view of some device memory, which is always cached.
#pragma once

#include <mutex>

#include "kernels/core/buffer.h"
#include "kernels/gpu/handle.h"

namespace cameo::vulkan {

// Cached memory is used where it lies, and is flushed and invalidated unless it is coherent.
// Uncached memory gets a copy on the heap, and is touched only by whole copies. Any thread may use
// it.
class HostMapping : Pinned {
 public:
  // The bytes start as zeros, since a frame's padding may end up in a file.
  HostMapping(VkDevice device, VkDeviceMemory memory, size_t size,
              VkMemoryPropertyFlags properties);

  // Call it once the device's writes have completed.
  uint8_t* open(Access access);
  // Lets the work that is submitted next see what the host has written.
  void flush();
  // Says that submitted work writes the memory.
  void expire();

 private:
  enum class Newer { neither, host, device };

  void write_back();

  VkDevice device_;
  VkMappedMemoryRange range_;
  size_t size_;
  bool cached_, coherent_;
  uint8_t* mapped_ = nullptr;
  std::mutex mutex_;  // Guards the rest. No other lock is taken under it.
  BufferPtr copy_;
  Newer newer_ = Newer::neither;
};

}  // namespace cameo::vulkan
