#include "elements/support/engine.h"

#include "elements/support/gst_vulkan.h"
#include "elements/support/log.h"
#include "kernels/core/error.h"
#include "kernels/cpu/cpu.h"

namespace cameo {
namespace {

bool wants_gpu(const EngineSettings& settings) {
  if (settings.backend != BackendChoice::automatic)
    return settings.backend == BackendChoice::vulkan;
  return !settings.device.empty() || (settings.worth_an_upload && vulkan::has_hardware_gpu());
}

}  // namespace

void Engine::start(const EngineSettings& settings) {
  settings_ = settings;
  stats_.reset();
  if (settings.precision == vulkan::Precision::fp16 && !wants_gpu(settings)) {
    throw Error(Fault::settings, "precision=fp16 needs Vulkan, but ",
                settings.backend == BackendChoice::cpu ? "backend=cpu is set"
                                                       : "backend=auto found no hardware GPU",
                ". Set precision=fp32, or backend=vulkan.");
  }
  move_to(wants_gpu(settings) ? open_shared_gpu(element_, settings.device) : nullptr);
}

void Engine::stop() {
  backend_.reset();
  hold(nullptr);
}

void Engine::move_to(const std::shared_ptr<Gpu>& gpu) {
  backend_ = gpu ? vulkan::create_backend(*gpu, stats_.counters(), settings_.precision)
                 : cpu::create_backend(static_cast<int>(settings_.threads));
  hold(gpu);
  stats_.set_backend(*backend_);
  GST_INFO_OBJECT(element_, "Running on %s", backend_->device_name().c_str());
}

// The former GPU is released after the lock.
void Engine::hold(std::shared_ptr<Gpu> gpu) {
  const std::lock_guard lock(mutex_);
  gpu_.swap(gpu);
}

std::shared_ptr<Gpu> Engine::gpu() const {
  const std::lock_guard lock(mutex_);
  return gpu_;
}

std::shared_ptr<Gpu> Engine::gpu_to_follow(const Frame& frame, std::span<const Mask> masks) const {
  if (settings_.backend == BackendChoice::cpu || !settings_.device.empty()) return nullptr;
  std::shared_ptr<Gpu> holder = frame.planes[0].buffer->gpu();
  for (const Mask& mask : masks) {
    if (!holder) holder = mask.grid.buffer->gpu();
  }
  return holder != backend_->gpu() ? holder : nullptr;
}

// vulkansink opens a device before any of Cameo's elements starts. Opening it for the sink is the
// only way to have the extensions for importing on it.
bool Engine::query(GstQuery* query, const EngineSettings& settings,
                   const std::function<bool()>& pass_on) {
  const VulkanQuery kind = classify(query);
  if (kind == VulkanQuery::none) return pass_on();
  std::shared_ptr<Gpu> shared = gpu();
  if (shared && answer_vulkan_query(element_, query, *shared)) return true;
  if (pass_on()) return true;
  if (shared || kind == VulkanQuery::search || !wants_gpu(settings)) return false;
  try {
    shared = open_shared_gpu(element_, settings.device);
  } catch (const Error&) {
    return false;  // start() reports it.
  }
  hold(shared);
  return answer_vulkan_query(element_, query, *shared);
}

}  // namespace cameo
