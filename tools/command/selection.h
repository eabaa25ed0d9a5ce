// The devices and the models that selftest and bench work on.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/core/backend.h"
#include "tools/command/options.h"

namespace cameo::command {

inline constexpr Option kDeviceOption{"device", 'd', "cpu, or a Vulkan device's index or name"};
inline constexpr Option kThreadsOption{"threads", 't', "a number"};

struct Target {
  std::string name;
  std::string driver;
  std::shared_ptr<Counters> counters;
  std::unique_ptr<Backend> backend;

  std::string title() const { return driver.empty() ? name : name + ", " + driver; }
};

struct NamedModel {
  std::string name;
  std::string path;
};

// What is named must exist. Otherwise it takes all that there is, and notes what is missing.
struct Selection {
  Selection(const Arguments& arguments, int usual_threads);

  std::vector<Target> targets;
  std::vector<NamedModel> models;
  std::vector<std::string> notes;
};

}  // namespace cameo::command
