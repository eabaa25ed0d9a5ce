#include "tests/elements/transfer/vulkan_spy.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <vulkan/vulkan.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

// The loader's function of that name.
#define REAL(name)                                                                   \
  ([] {                                                                              \
    static const auto kReal = reinterpret_cast<PFN_##name>(dlsym(RTLD_NEXT, #name)); \
    return kReal;                                                                    \
  }())

namespace cameo::test {
namespace {

constexpr uintptr_t kPage = 4096;

struct Submission {
  VkQueue queue;
  std::vector<VkCommandBuffer> commands;
  VkFence fence;
};

struct Orders {
  bool discrete = false;
  bool paused = false;
  bool refuse_imports = false;
  bool refuse_devices = false;
  std::optional<uint8_t> dirt;
  std::optional<VulkanSpy::Call> lose_at;
  std::optional<int> allocations_left;
  int pipelines_left = 0;
  int pipeline_failure = 0;
  std::optional<uint64_t> heap_bytes;
};

struct State {
  bool is_hosts(VkBuffer buffer) { return host_memory.contains(memory_of[buffer]); }

  bool is_lost(VkDevice device, VulkanSpy::Call call) {
    if (orders.lose_at == call) {
      orders.lose_at.reset();
      lost.insert(device);
    }
    return lost.contains(device);
  }

  std::mutex mutex;
  std::condition_variable resumed;
  Orders orders;
  VulkanCounts counts;
  std::vector<Submission> delayed;
  std::set<VkDevice> open;
  std::set<VkDevice> lost;
  std::set<VkDeviceMemory> imported;
  std::set<VkDeviceMemory> host_memory;
  std::map<VkBuffer, VkDeviceMemory> memory_of;
  std::map<VkQueue, VkDevice> device_of;
};

// Never destroyed, since Vulkan may be called while the program exits.
State& state = *new State;

void count_object() {
  const std::lock_guard lock(state.mutex);
  ++state.counts.objects;
}

void count_live(int change) {
  const std::lock_guard lock(state.mutex);
  state.counts.live_objects += change;
}

template <class T>
const T* find_extension(const VkMemoryAllocateInfo& info, VkStructureType type) {
  for (const auto* each = static_cast<const VkBaseInStructure*>(info.pNext); each != nullptr;
       each = each->pNext) {
    if (each->sType == type) return reinterpret_cast<const T*>(each);
  }
  return nullptr;
}

class LeakCheck : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    const std::lock_guard lock(state.mutex);
    EXPECT_EQ(std::exchange(state.open, {}).size(), 0U) << "A Vulkan device is still open";
  }
};

[[maybe_unused]] const bool kChecksLeaks = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new LeakCheck);
  return true;
}();

}  // namespace

VulkanSpy::VulkanSpy() {
  const std::lock_guard lock(state.mutex);
  state.counts = {};
  state.imported.clear();
}

VulkanSpy::~VulkanSpy() {
  resume();
  const std::lock_guard lock(state.mutex);
  state.orders = {};
}

VulkanCounts VulkanSpy::counts() const {
  const std::lock_guard lock(state.mutex);
  state.counts.live_imports = std::ssize(state.imported);
  return state.counts;
}

void VulkanSpy::look_discrete() {
  const std::lock_guard lock(state.mutex);
  state.orders.discrete = true;
}

void VulkanSpy::pause() {
  const std::lock_guard lock(state.mutex);
  state.orders.paused = true;
}

void VulkanSpy::resume() {
  const std::lock_guard lock(state.mutex);
  for (const Submission& each : state.delayed) {
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = static_cast<uint32_t>(each.commands.size()),
                            .pCommandBuffers = each.commands.data()};
    EXPECT_EQ(REAL(vkQueueSubmit)(each.queue, 1, &info, each.fence), VK_SUCCESS);
  }
  state.delayed.clear();
  state.orders.paused = false;
  state.resumed.notify_all();
}

void VulkanSpy::lose_device_at(Call call) {
  const std::lock_guard lock(state.mutex);
  state.orders.lose_at = call;
}

void VulkanSpy::run_out_of_memory_after(int allocations) {
  const std::lock_guard lock(state.mutex);
  state.orders.allocations_left = allocations;
}

void VulkanSpy::restore_memory() {
  const std::lock_guard lock(state.mutex);
  state.orders.allocations_left.reset();
}

void VulkanSpy::refuse_devices() {
  const std::lock_guard lock(state.mutex);
  state.orders.refuse_devices = true;
}

void VulkanSpy::soil_memory(uint8_t byte) {
  const std::lock_guard lock(state.mutex);
  state.orders.dirt = byte;
}

void VulkanSpy::refuse_imports() {
  const std::lock_guard lock(state.mutex);
  state.orders.refuse_imports = true;
}

void VulkanSpy::fail_pipelines_after(int pipelines, int result) {
  const std::lock_guard lock(state.mutex);
  state.orders.pipelines_left = pipelines;
  state.orders.pipeline_failure = result;
}

void VulkanSpy::shrink_memory_to(uint64_t bytes) {
  const std::lock_guard lock(state.mutex);
  state.orders.heap_bytes = bytes;
}

void VulkanSpy::excuse_open_devices() {
  const std::lock_guard lock(state.mutex);
  state.open.clear();
}

// C linkage puts these outside the namespace. The parameters have the names of Vulkan's header.
extern "C" {

#define COUNT_CREATIONS(Type, result, object)                                           \
  VkResult vkCreate##Type(VkDevice device, const Vk##Type##CreateInfo* pCreateInfo,     \
                          const VkAllocationCallbacks* pAllocator, Vk##Type*(result)) { \
    count_object();                                                                     \
    count_live(1);                                                                      \
    return REAL(vkCreate##Type)(device, pCreateInfo, pAllocator, result);               \
  }                                                                                     \
  void vkDestroy##Type(VkDevice device, Vk##Type object,                                \
                       const VkAllocationCallbacks* pAllocator) {                       \
    count_live((object) != VK_NULL_HANDLE ? -1 : 0);                                    \
    REAL(vkDestroy##Type)(device, object, pAllocator);                                  \
  }

COUNT_CREATIONS(Buffer, pBuffer, buffer)
COUNT_CREATIONS(CommandPool, pCommandPool, commandPool)
COUNT_CREATIONS(DescriptorPool, pDescriptorPool, descriptorPool)
COUNT_CREATIONS(DescriptorSetLayout, pSetLayout, descriptorSetLayout)
COUNT_CREATIONS(Event, pEvent, event)
COUNT_CREATIONS(Fence, pFence, fence)
COUNT_CREATIONS(Image, pImage, image)
COUNT_CREATIONS(ImageView, pView, imageView)
COUNT_CREATIONS(PipelineLayout, pPipelineLayout, pipelineLayout)
COUNT_CREATIONS(QueryPool, pQueryPool, queryPool)
COUNT_CREATIONS(Semaphore, pSemaphore, semaphore)
COUNT_CREATIONS(ShaderModule, pShaderModule, shaderModule)

VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache pipelineCache,
                                  uint32_t createInfoCount,
                                  const VkComputePipelineCreateInfo* pCreateInfos,
                                  const VkAllocationCallbacks* pAllocator, VkPipeline* pPipelines) {
  count_object();
  {
    const std::lock_guard lock(state.mutex);
    EXPECT_NE(pipelineCache, VkPipelineCache{});
    if (state.orders.pipeline_failure != 0 && --state.orders.pipelines_left < 0) {
      return static_cast<VkResult>(state.orders.pipeline_failure);
    }
    ++state.counts.pipelines;
  }
  return REAL(vkCreateComputePipelines)(device, pipelineCache, createInfoCount, pCreateInfos,
                                        pAllocator, pPipelines);
}

VkResult vkCreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo* pCreateInfo,
                               const VkAllocationCallbacks* pAllocator,
                               VkPipelineCache* pPipelineCache) {
  count_object();
  const std::lock_guard lock(state.mutex);
  if (state.counts.pipelines == 0) state.counts.cached_bytes = pCreateInfo->initialDataSize;
  return REAL(vkCreatePipelineCache)(device, pCreateInfo, pAllocator, pPipelineCache);
}

VkResult vkAllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo* pAllocateInfo,
                                  VkCommandBuffer* pCommandBuffers) {
  count_object();
  return REAL(vkAllocateCommandBuffers)(device, pAllocateInfo, pCommandBuffers);
}

VkResult vkAllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo* pAllocateInfo,
                                  VkDescriptorSet* pDescriptorSets) {
  count_object();
  return REAL(vkAllocateDescriptorSets)(device, pAllocateInfo, pDescriptorSets);
}

void vkGetPhysicalDeviceProperties(VkPhysicalDevice physicalDevice,
                                   VkPhysicalDeviceProperties* pProperties) {
  REAL(vkGetPhysicalDeviceProperties)(physicalDevice, pProperties);
  const std::lock_guard lock(state.mutex);
  if (state.orders.discrete) pProperties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

// A software driver has one type of memory. Passing it off as the host's keeps the plugin from
// taking an import for memory on the card.
void vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice physicalDevice,
                                         VkPhysicalDeviceMemoryProperties* pMemoryProperties) {
  REAL(vkGetPhysicalDeviceMemoryProperties)(physicalDevice, pMemoryProperties);
  const std::lock_guard lock(state.mutex);
  if (state.orders.heap_bytes) pMemoryProperties->memoryHeaps[0].size = *state.orders.heap_bytes;
  if (!state.orders.discrete) return;
  pMemoryProperties->memoryTypes[0].propertyFlags &= ~VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
}

VkResult vkCreateDevice(VkPhysicalDevice physicalDevice, const VkDeviceCreateInfo* pCreateInfo,
                        const VkAllocationCallbacks* pAllocator, VkDevice* pDevice) {
  if (const std::lock_guard lock(state.mutex); state.orders.refuse_devices) {
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  const VkResult result = REAL(vkCreateDevice)(physicalDevice, pCreateInfo, pAllocator, pDevice);
  const std::lock_guard lock(state.mutex);
  ++state.counts.objects;
  ++state.counts.devices;
  if (result == VK_SUCCESS) state.open.insert(*pDevice);
  return result;
}

void vkDestroyDevice(VkDevice device, const VkAllocationCallbacks* pAllocator) {
  {
    const std::lock_guard lock(state.mutex);
    state.open.erase(device);
    state.lost.erase(device);
  }
  REAL(vkDestroyDevice)(device, pAllocator);
}

void vkGetDeviceQueue(VkDevice device, uint32_t queueFamilyIndex, uint32_t queueIndex,
                      VkQueue* pQueue) {
  REAL(vkGetDeviceQueue)(device, queueFamilyIndex, queueIndex, pQueue);
  const std::lock_guard lock(state.mutex);
  state.device_of[*pQueue] = device;
}

VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo* pAllocateInfo,
                          const VkAllocationCallbacks* pAllocator, VkDeviceMemory* pMemory) {
  const auto* pointer = find_extension<VkImportMemoryHostPointerInfoEXT>(
      *pAllocateInfo, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
  const auto* descriptor = find_extension<VkImportMemoryFdInfoKHR>(
      *pAllocateInfo, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
  const bool imports = pointer != nullptr || descriptor != nullptr;
  if (pointer != nullptr) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(pointer->pHostPointer) % kPage, 0U);
    EXPECT_EQ(pAllocateInfo->allocationSize % kPage, 0U);
  }

  const std::lock_guard lock(state.mutex);
  if (imports && state.orders.refuse_imports) return VK_ERROR_INVALID_EXTERNAL_HANDLE;
  if (state.orders.allocations_left && --*state.orders.allocations_left < 0) {
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  state.counts.largest_allocation =
      std::max<int64_t>(state.counts.largest_allocation, pAllocateInfo->allocationSize);
  const VkResult result = REAL(vkAllocateMemory)(device, pAllocateInfo, pAllocator, pMemory);
  ++state.counts.objects;
  if (result == VK_SUCCESS) ++state.counts.live_objects;
  // A software driver can map any memory.
  if (void* bytes = nullptr;
      result == VK_SUCCESS && !imports && state.orders.dirt &&
      REAL(vkMapMemory)(device, *pMemory, 0, VK_WHOLE_SIZE, 0, &bytes) == VK_SUCCESS) {
    std::fill_n(static_cast<uint8_t*>(bytes), pAllocateInfo->allocationSize, *state.orders.dirt);
    vkUnmapMemory(device, *pMemory);
  }
  if (result == VK_SUCCESS && imports) {
    ++state.counts.imports;
    state.imported.insert(*pMemory);
    state.host_memory.insert(*pMemory);
  }
  return result;
}

void vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* pAllocator) {
  const std::lock_guard lock(state.mutex);
  REAL(vkFreeMemory)(device, memory, pAllocator);
  if (memory != VK_NULL_HANDLE) --state.counts.live_objects;
  std::erase_if(state.memory_of, [&](const auto& bound) { return bound.second == memory; });
  state.imported.erase(memory);
  state.host_memory.erase(memory);
}

VkResult vkMapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                     VkMemoryMapFlags flags, void** ppData) {
  const std::lock_guard lock(state.mutex);
  state.host_memory.insert(memory);
  return REAL(vkMapMemory)(device, memory, offset, size, flags, ppData);
}

VkResult vkBindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize memoryOffset) {
  const std::lock_guard lock(state.mutex);
  state.memory_of[buffer] = memory;
  return REAL(vkBindBufferMemory)(device, buffer, memory, memoryOffset);
}

void vkCmdCopyBuffer(VkCommandBuffer commandBuffer, VkBuffer srcBuffer, VkBuffer dstBuffer,
                     uint32_t regionCount, const VkBufferCopy* pRegions) {
  REAL(vkCmdCopyBuffer)(commandBuffer, srcBuffer, dstBuffer, regionCount, pRegions);
  const std::lock_guard lock(state.mutex);
  if (state.is_hosts(srcBuffer) == state.is_hosts(dstBuffer)) return;
  int64_t& bytes =
      state.is_hosts(srcBuffer) ? state.counts.bytes_to_card : state.counts.bytes_to_host;
  for (const VkBufferCopy& region : std::span(pRegions, regionCount)) bytes += region.size;
}

// GStreamer 1.22's vulkansink clears its window and then blits into it with no barrier between.
// Supplying that barrier lets synchronisation validation stay on for everything else.
void vkCmdClearColorImage(VkCommandBuffer commandBuffer, VkImage image, VkImageLayout imageLayout,
                          const VkClearColorValue* pColor, uint32_t rangeCount,
                          const VkImageSubresourceRange* pRanges) {
  REAL(vkCmdClearColorImage)(commandBuffer, image, imageLayout, pColor, rangeCount, pRanges);
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .oldLayout = imageLayout,
                                     .newLayout = imageLayout,
                                     .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .image = image,
                                     .subresourceRange = *pRanges};
  vkCmdPipelineBarrier(commandBuffer, VK_PIPELINE_STAGE_TRANSFER_BIT,
                       VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

void vkUpdateDescriptorSets(VkDevice device, uint32_t descriptorWriteCount,
                            const VkWriteDescriptorSet* pDescriptorWrites,
                            uint32_t descriptorCopyCount,
                            const VkCopyDescriptorSet* pDescriptorCopies) {
  const auto update = REAL(vkUpdateDescriptorSets);
  update(device, descriptorWriteCount, pDescriptorWrites, descriptorCopyCount, pDescriptorCopies);
  const std::lock_guard lock(state.mutex);
  for (const VkWriteDescriptorSet& write : std::span(pDescriptorWrites, descriptorWriteCount)) {
    if (write.descriptorType != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) continue;
    for (const VkDescriptorBufferInfo& each : std::span(write.pBufferInfo, write.descriptorCount)) {
      if (state.is_hosts(each.buffer)) ++state.counts.host_bindings;
    }
  }
}

VkResult vkQueueSubmit(VkQueue queue, uint32_t submitCount, const VkSubmitInfo* pSubmits,
                       VkFence fence) {
  std::unique_lock lock(state.mutex);
  if (state.is_lost(state.device_of[queue], VulkanSpy::Call::submit)) return VK_ERROR_DEVICE_LOST;
  ++state.counts.submits;
  if (!state.orders.paused) {
    lock.unlock();  // So that the validation layer still sees a queue that two threads use at once.
    return REAL(vkQueueSubmit)(queue, submitCount, pSubmits, fence);
  }
  Submission& delayed = state.delayed.emplace_back(Submission{queue, {}, fence});
  for (const VkSubmitInfo& info : std::span(pSubmits, submitCount)) {
    EXPECT_EQ(info.waitSemaphoreCount + info.signalSemaphoreCount, 0U) << "They cannot be delayed";
    delayed.commands.insert(delayed.commands.end(), info.pCommandBuffers,
                            info.pCommandBuffers + info.commandBufferCount);
  }
  return VK_SUCCESS;
}

VkResult vkWaitForFences(VkDevice device, uint32_t fenceCount, const VkFence* pFences,
                         VkBool32 waitAll, uint64_t timeout) {
  const auto is_delayed = [&](const Submission& each) {
    return std::count(pFences, pFences + fenceCount, each.fence) != 0;
  };
  std::unique_lock lock(state.mutex);
  state.resumed.wait(
      lock, [&] { return std::none_of(state.delayed.begin(), state.delayed.end(), is_delayed); });
  lock.unlock();
  const VkResult result = REAL(vkWaitForFences)(device, fenceCount, pFences, waitAll, timeout);
  lock.lock();
  return state.is_lost(device, VulkanSpy::Call::wait) ? VK_ERROR_DEVICE_LOST : result;
}

}  // extern "C"

}  // namespace cameo::test
