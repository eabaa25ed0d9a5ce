// The devices and the models that selftest and bench work on.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/ops/backend.h"
#include "kernels/ops/backends.h"
#include "tools/command/options.h"

namespace cameo::command {

inline constexpr Option kDeviceOption{"device", 'd', "cpu, or a Vulkan device's index or name"};
inline constexpr Option kThreadsOption{"threads", 't', "a number"};
inline constexpr Option kPrecisionOption{"precision", 'p', "fp32 or fp16"};

struct Target {
  std::string name;
  std::string driver;
  std::shared_ptr<Counters> counters;
  std::unique_ptr<Backend> backend;
  vulkan::Precision precision = vulkan::Precision::fp32;

  std::string title() const {
    return (driver.empty() ? name : name + ", " + driver) +
           (precision == vulkan::Precision::fp16 ? ", in fp16" : "");
  }
};

struct NamedModel {
  std::string name;
  std::string path;
};

// What is named must exist. Otherwise it takes all that there is, and notes what is missing.
struct Selection {
  Selection(const Arguments& arguments, int usual_threads);

  const char* precision_name() const {
    return precision == vulkan::Precision::fp16 ? "fp16" : "fp32";
  }

  vulkan::Precision precision;
  std::vector<Target> targets;
  std::vector<NamedModel> models;
  std::vector<std::string> notes;
};

}  // namespace cameo::command
