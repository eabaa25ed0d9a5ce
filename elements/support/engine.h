// Chooses and holds the back end of an element that computes.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "elements/support/properties.h"
#include "elements/support/stats.h"

namespace cameo {

enum class BackendChoice { automatic, cpu, vulkan };

struct EngineSettings {
  BackendChoice backend = BackendChoice::automatic;
  std::string device;
  uint32_t threads = 0;
};

template <class Settings>
void describe_engine(PropertyTable<Settings>& table) {
  static constexpr GEnumValue kBackends[] = {
      {static_cast<int>(BackendChoice::automatic),
       "The frames' GPU, else a hardware Vulkan device, else the CPU", "auto"},
      {static_cast<int>(BackendChoice::cpu), "The CPU", "cpu"},
      {static_cast<int>(BackendChoice::vulkan), "Vulkan, even on a software driver", "vulkan"},
      {}};
  table.choice("backend", "Where the work runs", &EngineSettings::backend, "GstCameoBackend",
               kBackends, Change::at_start);
  table.string("device", "The Vulkan device, by index or part of its name (empty = the best)",
               &EngineSettings::device, Change::at_start);
  table.count("threads", "CPU threads, the streaming thread included (0 = automatic)",
              &EngineSettings::threads, 0, 256, Change::at_start);
}

class Engine {
 public:
  // Throws if the settings cannot be honoured. It never falls back from what they name.
  Engine(GstElement* element, EngineSettings settings, Stats& stats);

  Backend& backend() const { return *backend_; }

  // The GPU that holds the frame or a mask, if the work should move there.
  std::shared_ptr<Gpu> gpu_to_follow(const Frame& frame, std::span<const Mask> masks = {}) const;
  // Whatever refers to the former back end must be gone.
  void move_to(const std::shared_ptr<Gpu>& gpu);

 private:
  GstElement* element_;
  EngineSettings settings_;
  Stats& stats_;
  std::unique_ptr<Backend> backend_;
};

}  // namespace cameo
