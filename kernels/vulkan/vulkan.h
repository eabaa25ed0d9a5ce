// The Vulkan back end: compute shaders on Vulkan 1.1, with no optional feature.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "kernels/core/backend.h"

namespace cameo::vulkan {

// Opens a device by index or by part of its name, in any letter case. An empty name takes the best
// one, a software driver included. All callers in a process share each device.
std::shared_ptr<Gpu> open_gpu(const std::string& name);

// Whether there is a usable device that is not a software driver. It never throws.
bool has_hardware_gpu();

struct DeviceEntry {
  int index = 0;
  std::string name;
  std::string type;    // "discrete", "integrated", "software" or "other".
  std::string defect;  // Why Cameo cannot use it, if so.
  bool best = false;   // An empty name opens it.
};

// Throws if there is no driver, or no device.
std::vector<DeviceEntry> list_devices();

// What Backend::memory_for() gives on any device.
size_t memory_for(const Plan& plan);

// Makes a device act as other hardware does, so that tests reach the code for that hardware.
struct Disguise {
  bool discrete = false;  // The host cannot map working memory.
  uint32_t binding_bytes = std::numeric_limits<uint32_t>::max();
  size_t free_bytes = std::numeric_limits<size_t>::max();
};

// As above, but not shared.
std::shared_ptr<Gpu> open_gpu(const std::string& name, const Disguise& disguise);

}  // namespace cameo::vulkan
