// Opens and lists GPUs, for compute shaders on Vulkan 1.1, with no optional feature. This header
// needs none of Vulkan's, and a build without Vulkan has its functions in ops/vulkan_absent.cpp.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "kernels/core/device.h"

namespace cameo::vulkan {

// Opens a device by index or by part of its name, in any letter case. An empty name takes the best
// one, a software driver included. All callers in a process share each device.
std::shared_ptr<Gpu> open_gpu(const std::string& name);

struct DeviceEntry {
  int index = 0;
  std::string name;
  std::string type;    // "discrete", "integrated", "software" or "other".
  std::string defect;  // Why Cameo cannot use it, if so.
  std::string driver;  // With its version.
};

// Returns the devices that have what Cameo needs and are not software drivers, discrete cards
// first. Opening one may still fail. This never throws.
std::vector<DeviceEntry> hardware_devices();

// Throws if there is no driver, or no device.
std::vector<DeviceEntry> list_devices();

struct DeviceFacts {
  std::string driver;
  size_t total_memory = 0;
  size_t free_memory = 0;
  size_t largest_tensor = 0;
  bool has_cached_memory = false;
  bool imports_host_pointers = false;
  bool imports_dma_bufs = false;
  bool imports_modifiers = false;
};

DeviceFacts facts_of(Gpu& gpu);

// Returns CAMEO_CACHE_DIR, or else cameo in the user's cache folder. It is empty if there
// is none.
std::string cache_folder();
// These keep a few words in that folder. Neither reports a failure, and what is lost reads as
// empty.
std::string recall(const std::string& name);
void remember(const std::string& name, const std::string& words);

// Counts the work that decides a GPU's speed. Any driver gives the same counts.
struct WorkCounters {
  uint64_t dispatches = 0;
  uint64_t recorded = 0;    // Those of them that did not come from a network's recording.
  uint64_t recordings = 0;  // Of whole networks.
  uint64_t barriers = 0;    // Without the two that enclose each submission.
  uint64_t bytes = 0;       // That each dispatch binds and each transfer touches.

  WorkCounters& operator+=(const WorkCounters& other) {
    return *this = {dispatches + other.dispatches, recorded + other.recorded,
                    recordings + other.recordings, barriers + other.barriers, bytes + other.bytes};
  }
  WorkCounters operator-(const WorkCounters& other) const {
    return {dispatches - other.dispatches, recorded - other.recorded, recordings - other.recordings,
            barriers - other.barriers, bytes - other.bytes};
  }
};

// Makes a device act as other hardware does, so that tests reach the code for that hardware.
struct CapabilityOverride {
  bool discrete = false;  // The host cannot map working memory.
  uint32_t binding_bytes = std::numeric_limits<uint32_t>::max();
  size_t free_bytes = std::numeric_limits<size_t>::max();
};

// Opens a device with these capabilities, for the caller alone.
std::shared_ptr<Gpu> open_gpu(const std::string& name, const CapabilityOverride& capabilities);

}  // namespace cameo::vulkan
