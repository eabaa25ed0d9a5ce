#include "kernels/gpu/host_mapping.h"

#include <cstring>

namespace cameo::vulkan {

HostMapping::HostMapping(VkDevice device, VkDeviceMemory memory, size_t size,
                         VkMemoryPropertyFlags properties)
    : device_(device),
      range_{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, memory, 0, VK_WHOLE_SIZE},
      size_(size),
      cached_((properties & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0),
      coherent_((properties & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0) {
  void* data = nullptr;
  check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &data), "map memory");
  mapped_ = static_cast<uint8_t*>(std::memset(data, 0, size));
  if (!coherent_) check(vkFlushMappedMemoryRanges(device_, 1, &range_), "flush memory");
}

uint8_t* HostMapping::open(Access access) {
  const std::lock_guard lock(mutex_);
  if (!cached_ && access == Access::write_only) {
    write_back();
    newer_ = Newer::device;
    return mapped_;
  }
  if (!cached_ && !copy_) copy_ = allocate_host(size_);
  uint8_t* bytes = cached_ ? mapped_ : copy_->map(access);
  if (newer_ == Newer::device) {
    if (!coherent_) check(vkInvalidateMappedMemoryRanges(device_, 1, &range_), "invalidate memory");
    if (!cached_) std::memcpy(bytes, mapped_, size_);
    newer_ = Newer::neither;
  }
  if (access != Access::read) newer_ = Newer::host;
  return bytes;
}

void HostMapping::write_back() {
  if (newer_ != Newer::host) return;
  if (!cached_) std::memcpy(mapped_, copy_->map(Access::read), size_);
  if (!coherent_) check(vkFlushMappedMemoryRanges(device_, 1, &range_), "flush memory");
  newer_ = Newer::neither;
}

void HostMapping::flush() {
  const std::lock_guard lock(mutex_);
  write_back();
}

void HostMapping::expire() {
  const std::lock_guard lock(mutex_);
  newer_ = Newer::device;
}

}  // namespace cameo::vulkan
