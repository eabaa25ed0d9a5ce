// A Vulkan device, whoever opened it.
#pragma once

#include <vulkan/vulkan.h>

#include <memory>
#include <string>
#include <vector>

#include "kernels/core/buffer.h"

namespace cameo::vulkan {

// The handles live as long as this object.
class Connection : Pinned {
 public:
  virtual ~Connection() = default;

  // Whoever uses the queue holds this lock.
  virtual void lock() = 0;
  virtual void unlock() = 0;
  // Returns whether the opener believes that it is enabled. Device checks that.
  virtual bool claims_extension(const char* name) const = 0;

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  uint32_t family = 0;
};

// Picks a device for a caller that opens it. `name` is as for open_gpu(), and so are the errors.
VkPhysicalDevice choose_device(VkInstance instance, const std::string& name);
// Returns whether the device fits the name, and Cameo can use it.
bool device_matches(VkInstance instance, VkPhysicalDevice physical, const std::string& name);
// The extensions for sharing memory that the device has. Cameo works without them, by copying.
std::vector<const char*> wanted_extensions(VkPhysicalDevice physical);

}  // namespace cameo::vulkan
