// Keeps a driver's compiled pipelines on disk, from one process to the next.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "kernels/gpu/connection.h"
#include "kernels/gpu/handle.h"

namespace cameo::vulkan {

// A cache only saves time, so neither of these reports a failure. A driver may crash on
// damaged data, so the file has a checksum, and anything but a whole file reads as empty.
std::vector<uint8_t> read_cache_file(const std::filesystem::path& path);
// Other processes see the old file or the new one.
void write_cache_file(const std::filesystem::path& path, std::span<const uint8_t> data);

// For one thread at a time.
class PipelineCache {
 public:
  explicit PipelineCache(const Connection& connection);

  VkPipelineCache get() const { return cache_.get(); }
  // Also keeps what other processes have saved in the meantime.
  void save() noexcept;

 private:
  using Cache = Handle<VkPipelineCache, vkDestroyPipelineCache>;

  Cache create(std::span<const uint8_t> data) const;

  VkDevice device_;
  std::filesystem::path path_;
  Cache cache_;
};

}  // namespace cameo::vulkan
