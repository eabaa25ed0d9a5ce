// Owns Vulkan objects, and turns Vulkan's results into errors.
#pragma once

#include <vulkan/vulkan.h>

#include <utility>

namespace cameo::vulkan {

// Throws an Error unless `result` is a success. `action` completes "Vulkan could not ...".
void check(VkResult result, const char* action);

template <class T, void (*kDestroy)(VkDevice, T, const VkAllocationCallbacks*)>
class Handle {
 public:
  Handle() = default;

  // Calls a function such as vkCreateFence.
  template <class Create, class Info>
  Handle(VkDevice device, Create create, const Info& info, const char* action) : device_(device) {
    check(create(device, &info, nullptr, &value_), action);
  }

  Handle(Handle&& other) noexcept { *this = std::move(other); }
  Handle& operator=(Handle&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(value_, other.value_);
    return *this;
  }
  ~Handle() {
    if (value_ != VK_NULL_HANDLE) kDestroy(device_, value_, nullptr);
  }

  T get() const { return value_; }
  const T* address() const { return &value_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  T value_ = VK_NULL_HANDLE;
};

using Fence = Handle<VkFence, vkDestroyFence>;

}  // namespace cameo::vulkan
