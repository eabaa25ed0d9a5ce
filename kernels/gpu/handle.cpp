#include "kernels/gpu/handle.h"

#include "kernels/core/error.h"

namespace cameo::vulkan {

void check(VkResult result, const char* action) {
  if (result >= VK_SUCCESS) return;
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
      throw Error(Fault::memory, "Vulkan could not ", action, ": the ",
                  result == VK_ERROR_OUT_OF_HOST_MEMORY ? "host" : "GPU",
                  " is out of memory. Close other programs, use smaller frames, or set "
                  "backend=cpu.");
    case VK_ERROR_DEVICE_LOST:
      throw Error(Fault::device, "Vulkan could not ", action,
                  ": the device was lost, as after a GPU reset. Restart the pipeline, or set "
                  "backend=cpu.");
    default:
      throw Error(Fault::device, "Vulkan could not ", action, ": the driver returned VkResult ",
                  static_cast<int>(result), ". Update the driver, or set backend=cpu.");
  }
}

}  // namespace cameo::vulkan
