// Chooses and holds the back end of an element that computes, and shares its GPU with neighbours.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "elements/common/shell/properties.h"
#include "elements/common/shell/stats.h"
#include "kernels/ops/backends.h"

namespace cameo {

enum class BackendChoice { automatic, cpu, vulkan };

struct EngineSettings {
  BackendChoice backend = BackendChoice::automatic;
  std::string device;
  uint32_t threads = 0;
  // Only elements that run models have these two properties.
  uint32_t max_memory = 2048;  // In MB.
  vulkan::Precision precision = vulkan::Precision::fp32;
  // No property. For work that is cheaper than an upload, `auto` takes a GPU only to follow frames.
  bool worth_an_upload = true;
  // No property. `auto` also takes a GPU that is slower than the CPU.
  bool needs_gpu = false;

  size_t max_memory_bytes() const { return size_t{max_memory} << 20U; }
};

template <class Settings>
void describe_engine(PropertyTable<Settings>& table) {
  static constexpr GEnumValue kBackends[] = {
      {static_cast<int>(BackendChoice::automatic),
       "The frames' GPU, else a GPU that is right and faster, else the CPU", "auto"},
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

template <class Settings>
void describe_inference(PropertyTable<Settings>& table) {
  static constexpr GEnumValue kPrecisions[] = {
      {static_cast<int>(vulkan::Precision::fp32), "32-bit floats", "fp32"},
      {static_cast<int>(vulkan::Precision::fp16), "16-bit floats, only on Vulkan", "fp16"},
      {}};
  table.choice("precision", "How a model's weights and inner tensors are stored",
               &EngineSettings::precision, "GstCameoPrecision", kPrecisions, Change::at_start);
  table.count("max-memory", "The most that one model may need, in MB", &EngineSettings::max_memory,
              1, 1U << 20U, Change::at_start);
}

// Any thread may call gpu() and query(). The rest is for the streaming thread, and for state
// changes while that is stopped.
class Engine : Pinned {
 public:
  Engine(GstElement* element, Stats& stats) : element_(element), stats_(stats) {}

  // Throws if the settings cannot be honoured. It never falls back from a back end or a device that
  // they name.
  void start(const EngineSettings& settings);
  void stop();
  void move_to(const std::shared_ptr<Gpu>& gpu);
  // Moves to the GPU that holds the frame or a mask, if the settings allow. Returns whether it did.
  bool follow(const Frame& frame, std::span<const Mask> masks = {});

  // It lasts until the next move. An object that keeps a reference to it belongs in an OnBackend.
  Backend& backend() const { return *backend_; }
  const EngineSettings& settings() const { return settings_; }
  // Returns null on the CPU.
  std::shared_ptr<Gpu> gpu() const;

  // Answers a neighbour that looks for a Vulkan device, even before start(). `pass_on` handles
  // every other query, and asks the elements beyond this one.
  bool query(GstQuery* query, const EngineSettings& settings, const std::function<bool()>& pass_on);

 private:
  template <class T>
  friend class OnBackend;

  void hold(std::shared_ptr<Gpu> gpu);

  GstElement* element_;
  Stats& stats_;
  EngineSettings settings_;
  std::shared_ptr<Backend> backend_;
  mutable std::mutex mutex_;  // Guards `gpu_`. No other lock is taken under it.
  std::shared_ptr<Gpu> gpu_;
};

// Holds an object that works on an engine's back end.
template <class T>
class OnBackend {
 public:
  // Makes T(backend, arguments...) at the first call, and anew after a reset or a move.
  template <class... Arguments>
  T& get(const Engine& engine, const Arguments&... arguments) {
    if (backend_ != engine.backend_) object_.reset();
    backend_ = engine.backend_;
    return object_ ? *object_ : object_.emplace(*backend_, arguments...);
  }
  // Returns null if there is none yet.
  T* peek() { return object_ ? &*object_ : nullptr; }
  void reset() { object_.reset(); }

 private:
  std::shared_ptr<Backend> backend_;  // It outlives the object.
  std::optional<T> object_;
};

}  // namespace cameo
