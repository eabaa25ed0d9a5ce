// What the public library needs of a buffer on a GPU. It is all virtual, so that the library links
// neither the back end nor the Vulkan loader.
#pragma once

#include "kernels/gpu/connection.h"

namespace cameo::vulkan {

// Every Buffer whose gpu() is not null has this type.
class SharedBuffer : public Buffer {
 public:
  using Buffer::Buffer;

  virtual VkBuffer get() const = 0;
  virtual Connection& connection() const = 0;

  // These two report a failure as try_read() does, and then return false.
  // Moves what the host wrote to the GPU, if no work has yet done so.
  virtual bool try_publish(const Fail& fail) noexcept = 0;
  // Blocks until submitted work has finished writing.
  virtual bool try_wait(const Fail& fail) noexcept = 0;

  // An application records these two barriers before and after its own reads.
  virtual void record_acquire(VkCommandBuffer commands, VkPipelineStageFlags stages,
                              VkAccessFlags access) const = 0;
  virtual void record_release(VkCommandBuffer commands) const = 0;
};

}  // namespace cameo::vulkan
