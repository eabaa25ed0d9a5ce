// Breaks a synchronisation rule on purpose. If the validation layer prints no SYNC-HAZARD for it,
// its silence in the other tests proves nothing. The faulty commands are never submitted.
#include <vulkan/vulkan.h>

#include <bit>
#include <cstdlib>
#include <iostream>

namespace {

constexpr int kSkipped = 77;
constexpr VkDeviceSize kBytes = 256;

void expect_success(VkResult result) {
  if (result == VK_SUCCESS) return;
  std::cerr << "A Vulkan call failed with " << result << ".\n";
  std::exit(EXIT_FAILURE);
}

// Every queue family that Cameo can use fills buffers, and drivers list such a one first.
VkDevice open_device(VkPhysicalDevice physical) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue};
  VkDevice device{};
  expect_success(vkCreateDevice(physical, &info, nullptr, &device));
  return device;
}

VkDeviceMemory bind_memory(VkDevice device, VkBuffer buffer) {
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  const VkMemoryAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .allocationSize = needs.size,
      .memoryTypeIndex = static_cast<uint32_t>(std::countr_zero(needs.memoryTypeBits))};
  VkDeviceMemory memory{};
  expect_success(vkAllocateMemory(device, &info, nullptr, &memory));
  expect_success(vkBindBufferMemory(device, buffer, memory, 0));
  return memory;
}

void record_hazard(VkDevice device, VkBuffer buffer) {
  const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandPool pool{};
  expect_success(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool,
                                         .commandBufferCount = 1};
  VkCommandBuffer commands{};
  expect_success(vkAllocateCommandBuffers(device, &info, &commands));
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  expect_success(vkBeginCommandBuffer(commands, &begin));
  vkCmdFillBuffer(commands, buffer, 0, kBytes, 1);
  vkCmdFillBuffer(commands, buffer, 0, kBytes, 2);
  expect_success(vkEndCommandBuffer(commands));
  vkDestroyCommandPool(device, pool, nullptr);
}

}  // namespace

int main() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
  VkInstance instance{};
  VkPhysicalDevice physical{};
  uint32_t count = 1;
  if (vkCreateInstance(&instance_info, nullptr, &instance) != VK_SUCCESS ||
      vkEnumeratePhysicalDevices(instance, &count, &physical) < VK_SUCCESS || count == 0) {
    std::cout << "There is no Vulkan driver. Install mesa-vulkan-drivers.\n";
    return kSkipped;
  }

  VkDevice device = open_device(physical);
  const VkBufferCreateInfo buffer_info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = kBytes,
                                       .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer{};
  expect_success(vkCreateBuffer(device, &buffer_info, nullptr, &buffer));
  VkDeviceMemory memory = bind_memory(device, buffer);
  record_hazard(device, buffer);

  vkDestroyBuffer(device, buffer, nullptr);
  vkFreeMemory(device, memory, nullptr);
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
  return EXIT_SUCCESS;
}
