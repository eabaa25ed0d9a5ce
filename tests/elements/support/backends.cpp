#include "tests/elements/support/backends.h"

#include <vulkan/vulkan.h>

#include <algorithm>
#include <vector>

namespace cameo::test {
namespace {

std::vector<VkPhysicalDeviceProperties> list_devices() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  if (vkCreateInstance(&info, nullptr, &instance) != VK_SUCCESS) return {};
  uint32_t count = 0;
  vkEnumeratePhysicalDevices(instance, &count, nullptr);
  std::vector<VkPhysicalDevice> handles(count);
  vkEnumeratePhysicalDevices(instance, &count, handles.data());
  std::vector<VkPhysicalDeviceProperties> devices(count);
  for (uint32_t i = 0; i < count; ++i) vkGetPhysicalDeviceProperties(handles[i], &devices[i]);
  vkDestroyInstance(instance, nullptr);
  return devices;
}

const std::vector<VkPhysicalDeviceProperties>& devices() {
  static const std::vector<VkPhysicalDeviceProperties> listed = list_devices();
  return listed;
}

}  // namespace

bool Backend::is_installed() const {
  return !is_vulkan() || std::any_of(devices().begin(), devices().end(), [&](const auto& each) {
    return std::string(each.deviceName).find(device) != std::string::npos;
  });
}

std::string Backend::properties() const {
  return is_vulkan() ? "backend=vulkan device=" + device : "backend=cpu";
}

std::string Backend::segment(const std::string& more) const {
  return "cameosegment name=segment " + properties() + " " + more;
}

std::string Backend::composite(const std::string& more) const {
  return "cameocomposite name=composite " + properties() + " " + more;
}

std::string Backend::chain(const std::string& more) const {
  return segment() + " ! " + composite(more);
}

std::ostream& operator<<(std::ostream& stream, const Backend& backend) {
  return stream << backend.name;
}

bool has_hardware_gpu() {
  return std::any_of(devices().begin(), devices().end(), [](const auto& each) {
    return each.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
  });
}

}  // namespace cameo::test
