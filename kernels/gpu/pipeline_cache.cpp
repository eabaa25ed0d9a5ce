#include "kernels/gpu/pipeline_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iomanip>

#include "kernels/core/descriptor.h"
#include "kernels/core/error.h"
#include "kernels/gpu/gpu.h"

namespace cameo::vulkan {
namespace {

// Drivers never drop the shaders of earlier releases, so a file that grows past this starts anew.
constexpr size_t kMostBytes = size_t{64} << 20U;

// FNV-1a. It starts the file.
uint64_t checksum_of(std::span<const uint8_t> data) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (const uint8_t byte : data) hash = (hash ^ byte) * 0x100000001b3U;
  return hash;
}

bool write_all(int fd, const void* data, size_t size) {
  return write(fd, data, size) == static_cast<ssize_t>(size);
}

std::filesystem::path path_for(VkPhysicalDevice physical) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return {};
  VkPhysicalDeviceProperties device;
  vkGetPhysicalDeviceProperties(physical, &device);
  std::string name = text("pipelines-", std::hex, device.vendorID, "-", device.deviceID, "-",
                          device.driverVersion, "-");
  for (const unsigned byte : device.pipelineCacheUUID) {
    name += text(std::hex, std::setw(2), std::setfill('0'), byte);
  }
  return folder / name;
}

}  // namespace

std::string cache_folder() {
  if (const char* named = secure_getenv("CAMEO_CACHE_DIR")) return named;
  for (const auto& [variable, below] :
       {std::pair{"XDG_CACHE_HOME", "cameo"}, std::pair{"HOME", ".cache/cameo"}}) {
    const char* base = secure_getenv(variable);
    if (base != nullptr && *base == '/') return std::filesystem::path(base) / below;
  }
  return {};
}

std::string recall(const std::string& name) {
  const std::filesystem::path folder = cache_folder();
  const std::vector<uint8_t> bytes =
      folder.empty() ? std::vector<uint8_t>() : read_cache_file(folder / name);
  return {bytes.begin(), bytes.end()};
}

void remember(const std::string& name, const std::string& words) {
  const std::filesystem::path folder = cache_folder();
  if (!folder.empty())
    write_cache_file(folder / name, std::vector<uint8_t>(words.begin(), words.end()));
}

std::vector<uint8_t> read_cache_file(const std::filesystem::path& path) {
  std::error_code failure;
  if (!std::filesystem::is_regular_file(path, failure)) return {};
  // The size comes from the open file, since another process may replace the name at any time.
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  uint64_t checksum = 0;
  const auto size = static_cast<size_t>(file.tellg());
  if (!file || size <= sizeof(checksum) || size > kMostBytes) return {};
  std::vector<uint8_t> data(size - sizeof(checksum));
  file.seekg(0).read(reinterpret_cast<char*>(&checksum), sizeof(checksum));
  file.read(reinterpret_cast<char*>(data.data()), static_cast<std::streamsize>(data.size()));
  if (!file || checksum != checksum_of(data)) return {};
  return data;
}

void write_cache_file(const std::filesystem::path& path, std::span<const uint8_t> data) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::string draft = path.string() + ".XXXXXX";
  const int fd = mkostemp(draft.data(), O_CLOEXEC);
  if (fd < 0) return;
  const Descriptor file(fd);
  const uint64_t checksum = checksum_of(data);
  if (!write_all(fd, &checksum, sizeof(checksum)) || !write_all(fd, data.data(), data.size()) ||
      rename(draft.c_str(), path.c_str()) != 0) {
    unlink(draft.c_str());
  }
}

PipelineCache::PipelineCache(const Connection& connection)
    : device_(connection.device), path_(path_for(connection.physical)) {
  try {
    cache_ = create(read_cache_file(path_));
  } catch (const Error&) {
    cache_ = create({});
  }
}

PipelineCache::Cache PipelineCache::create(std::span<const uint8_t> data) const {
  return {device_, vkCreatePipelineCache,
          VkPipelineCacheCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0,
                                    data.size(), data.data()},
          "create a pipeline cache"};
}

void PipelineCache::save() noexcept try {
  if (path_.empty()) return;
  const std::vector<uint8_t> stored = read_cache_file(path_);
  const Cache both = create(stored);
  size_t size = 0;
  if (vkMergePipelineCaches(device_, both.get(), 1, cache_.address()) != VK_SUCCESS ||
      vkGetPipelineCacheData(device_, both.get(), &size, nullptr) != VK_SUCCESS ||
      size == stored.size()) {
    return;
  }
  std::vector<uint8_t> data(size);
  if (vkGetPipelineCacheData(device_, both.get(), &size, data.data()) == VK_SUCCESS) {
    write_cache_file(path_, std::span(data).first(size));
  }
} catch (const std::exception&) {
  return;
}

}  // namespace cameo::vulkan
