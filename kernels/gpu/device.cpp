#include "kernels/gpu/device.h"

#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/gpu/buffer.h"

namespace cameo::vulkan {
namespace {

constexpr VkPipelineStageFlags kWorkStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

void wait_for_work(VkCommandBuffer buffer, VkPipelineStageFlags stages, VkAccessFlags access) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites, access};
  vkCmdPipelineBarrier(buffer, kWorkStages, stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

// GStreamer claims an extension that was asked for after the device opened, so this also looks for
// each extension's functions.
Extensions extensions_of(const Connection& connection) {
  const auto function = [&](const char* extension, const char* name) {
    return connection.claims_extension(extension) ? vkGetDeviceProcAddr(connection.device, name)
                                                  : nullptr;
  };
  Extensions found;
  found.get_host_properties = reinterpret_cast<PFN_vkGetMemoryHostPointerPropertiesEXT>(
      function(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME, "vkGetMemoryHostPointerPropertiesEXT"));
  if (found.get_host_properties != nullptr) {
    VkPhysicalDeviceExternalMemoryHostPropertiesEXT host{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &host};
    vkGetPhysicalDeviceProperties2(connection.physical, &properties);
    constexpr size_t kSmallestPage = 4096;
    found.host_alignment = std::max<size_t>(host.minImportedHostPointerAlignment, kSmallestPage);
  }
  found.get_fd = reinterpret_cast<PFN_vkGetMemoryFdKHR>(
      function(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, "vkGetMemoryFdKHR"));
  found.get_fd_properties = reinterpret_cast<PFN_vkGetMemoryFdPropertiesKHR>(
      function(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, "vkGetMemoryFdPropertiesKHR"));
  found.dma_buf = found.get_fd != nullptr && found.get_fd_properties != nullptr &&
                  connection.claims_extension(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME);
  found.modifiers =
      found.dma_buf && function(VK_EXT_IMAGE_DRM_FORMAT_MODIFIER_EXTENSION_NAME,
                                "vkGetImageDrmFormatModifierPropertiesEXT") != nullptr;
  found.foreign_queue = connection.claims_extension(VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME);

  const VkPhysicalDeviceExternalSemaphoreInfo sync_file{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO, nullptr,
      VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT};
  VkExternalSemaphoreProperties sharing{VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES};
  vkGetPhysicalDeviceExternalSemaphoreProperties(connection.physical, &sync_file, &sharing);
  const auto sync_function = [&](VkExternalSemaphoreFeatureFlags feature, const char* name) {
    return (sharing.externalSemaphoreFeatures & feature) != 0
               ? function(VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME, name)
               : nullptr;
  };
  found.import_semaphore = reinterpret_cast<PFN_vkImportSemaphoreFdKHR>(
      sync_function(VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT, "vkImportSemaphoreFdKHR"));
  found.export_semaphore = reinterpret_cast<PFN_vkGetSemaphoreFdKHR>(
      sync_function(VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT, "vkGetSemaphoreFdKHR"));
  return found;
}

}  // namespace

std::string driver_of(VkPhysicalDevice physical) {
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  if (!offered_extensions(physical, {VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME}).empty()) {
    properties.pNext = &driver;
  }
  vkGetPhysicalDeviceProperties2(physical, &properties);
  const std::string name = driver.driverName[0] != 0 ? driver.driverName : "version";
  if (driver.driverInfo[0] != 0) return text(name, " ", driver.driverInfo);
  return text(name, " 0x", std::hex, properties.properties.driverVersion);
}

CommandBuffer::CommandBuffer(const Connection& connection, VkCommandBufferLevel level)
    : device_(connection.device),
      primary_(level == VK_COMMAND_BUFFER_LEVEL_PRIMARY),
      pool_(device_, vkCreateCommandPool,
            VkCommandPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = connection.family},
            "create a command pool") {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                         pool_.get(), level, 1};
  check(vkAllocateCommandBuffers(device_, &info, &buffer_), "allocate a command buffer");
}

void CommandBuffer::begin() {
  check(vkResetCommandPool(device_, pool_.get(), 0), "reset a command pool");
  const VkCommandBufferInheritanceInfo nothing{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      primary_ ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
                                               : VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                      primary_ ? nullptr : &nothing};
  check(vkBeginCommandBuffer(buffer_, &info), "record commands");
  if (primary_) barrier();
}

void CommandBuffer::end() {
  if (primary_) wait_for_work(buffer_, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  check(vkEndCommandBuffer(buffer_), "record commands");
}

void CommandBuffer::barrier() const { wait_for_work(buffer_, kWorkStages, kReads | kWrites); }

Device::Device(std::unique_ptr<Connection> connection, const CapabilityOverride& capabilities)
    : connection_(std::move(connection)),
      extensions_(extensions_of(*connection_)),
      most_free_(capabilities.free_bytes),
      pipelines_(*connection_),
      one_shot_(*connection_, VK_COMMAND_BUFFER_LEVEL_PRIMARY),
      one_shot_fence_(create_fence()) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(connection_->physical, &properties);
  vkGetPhysicalDeviceMemoryProperties(connection_->physical, &memory_);
  name_ = properties.deviceName;
  driver_ = driver_of(connection_->physical);
  discrete_ =
      capabilities.discrete || (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU &&
                                properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU);
  binding_limit_ = std::min(properties.limits.maxStorageBufferRange, capabilities.binding_bytes);
  largest_group_ = std::min(properties.limits.maxComputeWorkGroupInvocations,
                            properties.limits.maxComputeWorkGroupSize[0]);
}

BufferPtr Device::allocate(size_t size) {
  return std::make_shared<DeviceBuffer>(
      shared_from_this(), size, discrete_ ? Allocation::Place::device : Allocation::Place::host,
      nullptr);
}

// An AMD APU shares the host's memory, but is faster in the part that the host does not cache.
BufferPtr Device::allocate_working(size_t size, std::shared_ptr<Counters> counters) {
  const uint32_t local = types_with(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  const bool apart = discrete_ || (local >> host_memory_type(*this, ~0U) & 1U) == 0;
  return std::make_shared<DeviceBuffer>(shared_from_this(), size,
                                        apart ? Allocation::Place::device : Allocation::Place::host,
                                        std::move(counters));
}

// The kinds of memory that need a feature are left out.
uint32_t Device::types_with(VkMemoryPropertyFlags properties) const {
  constexpr VkMemoryPropertyFlags kSpecial =
      VK_MEMORY_PROPERTY_PROTECTED_BIT | VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
  uint32_t types = 0;
  for (uint32_t type = 0; type < memory_.memoryTypeCount; ++type) {
    if ((memory_.memoryTypes[type].propertyFlags & (properties | kSpecial)) == properties)
      types |= 1U << type;
  }
  return types;
}

uint32_t Device::heap() const {
  const auto rank = [](const VkMemoryHeap& each) {
    return std::pair{each.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT, each.size};
  };
  const VkMemoryHeap* heaps = memory_.memoryHeaps;
  return std::max_element(heaps, heaps + memory_.memoryHeapCount,
                          [&](const auto& a, const auto& b) { return rank(a) < rank(b); }) -
         heaps;
}

// A driver that has no budget does not say what other processes have taken.
size_t Device::free_memory() const {
  size_t left = total_memory();
  if (!offered_extensions(connection_->physical, {VK_EXT_MEMORY_BUDGET_EXTENSION_NAME}).empty()) {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                          &budget};
    vkGetPhysicalDeviceMemoryProperties2(connection_->physical, &all);
    const uint32_t own = heap();
    left = budget.heapBudget[own] - std::min(budget.heapBudget[own], budget.heapUsage[own]);
  }
  return std::min({left, most_free_, discrete_ ? left : free_host_memory()});
}

Fence Device::create_fence() const {
  return {get(), vkCreateFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
          "create a fence"};
}

VkResult Device::note(VkResult result) {
  if (result == VK_ERROR_DEVICE_LOST) lost_ = true;
  return result;
}

void Device::submit(std::span<const VkCommandBuffer> commands, const Fence& fence,
                    VkSemaphore after, VkSemaphore signal) {
  constexpr VkPipelineStageFlags kAllStages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .waitSemaphoreCount = after != VK_NULL_HANDLE ? 1U : 0U,
                          .pWaitSemaphores = &after,
                          .pWaitDstStageMask = &kAllStages,
                          .commandBufferCount = static_cast<uint32_t>(commands.size()),
                          .pCommandBuffers = commands.data(),
                          .signalSemaphoreCount = signal != VK_NULL_HANDLE ? 1U : 0U,
                          .pSignalSemaphores = &signal};
  check(vkResetFences(get(), 1, fence.address()), "reset a fence");
  const std::lock_guard queue_lock(*connection_);
  check(
      lost_ ? VK_ERROR_DEVICE_LOST : note(vkQueueSubmit(connection_->queue, 1, &info, fence.get())),
      "submit work");
}

// Vulkan promises that this returns even when the device is lost.
VkResult Device::wait(const Fence& fence) {
  return note(vkWaitForFences(get(), 1, fence.address(), VK_TRUE, UINT64_MAX));
}

void Device::run_now(const std::function<void(VkCommandBuffer)>& record) {
  const std::lock_guard one_shot_lock(one_shot_mutex_);
  one_shot_.begin();
  record(one_shot_.get());
  one_shot_.end();
  {
    const auto state_lock = lock();
    submit(std::array{one_shot_.get()}, one_shot_fence_);
  }
  check(wait(one_shot_fence_), "finish a transfer");
}

}  // namespace cameo::vulkan
