#include "elements/support/engine.h"

#include "elements/support/log.h"
#include "kernels/cpu/cpu.h"
#include "kernels/vulkan/vulkan.h"

namespace cameo {
namespace {

bool wants_gpu(const EngineSettings& settings) {
  if (settings.backend != BackendChoice::automatic)
    return settings.backend == BackendChoice::vulkan;
  return !settings.device.empty() || vulkan::has_hardware_gpu();
}

}  // namespace

Engine::Engine(GstElement* element, EngineSettings settings, Stats& stats)
    : element_(element), settings_(std::move(settings)), stats_(stats) {
  stats_.reset();
  move_to(wants_gpu(settings_) ? vulkan::open_gpu(settings_.device) : nullptr);
}

std::shared_ptr<Gpu> Engine::gpu_to_follow(const Frame& frame, std::span<const Mask> masks) const {
  if (settings_.backend == BackendChoice::cpu || !settings_.device.empty()) return nullptr;
  std::shared_ptr<Gpu> gpu = frame.planes[0].buffer->gpu();
  for (const Mask& mask : masks) {
    if (!gpu) gpu = mask.grid.buffer->gpu();
  }
  return gpu != backend_->gpu() ? gpu : nullptr;
}

void Engine::move_to(const std::shared_ptr<Gpu>& gpu) {
  backend_ = gpu ? gpu->create_backend(stats_.counters())
                 : cpu::create_backend(static_cast<int>(settings_.threads));
  stats_.set_backend(*backend_);
  GST_INFO_OBJECT(element_, "Running on %s", backend_->device_name().c_str());
}

}  // namespace cameo
