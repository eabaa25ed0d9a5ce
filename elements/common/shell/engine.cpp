#include "elements/common/shell/engine.h"

#include "elements/common/memory/gst_vulkan.h"
#include "elements/common/shell/log.h"
#include "kernels/core/error.h"
#include "kernels/ops/backends.h"
#include "kernels/vision/device/evidence.h"

namespace cameo {
namespace {

bool names_gpu(const EngineSettings& settings) {
  return settings.backend == BackendChoice::vulkan ||
         (settings.backend == BackendChoice::automatic && !settings.device.empty());
}

// Null for the CPU. `failures` gets the fault of each device that backend=auto had to pass over.
std::shared_ptr<Gpu> open_gpu_for(GstElement* element, const EngineSettings& settings,
                                  std::string& failures) {
  if (names_gpu(settings)) return open_shared_gpu(element, settings.device);
  if (settings.backend == BackendChoice::cpu || !settings.worth_an_upload) return nullptr;
  const bool needs_gpu = settings.needs_gpu || settings.precision == vulkan::Precision::fp16;
  const std::vector<vulkan::DeviceEntry> devices = vulkan::hardware_devices();
  for (const vulkan::DeviceEntry& device : devices) {
    // The trial has a device of its own, since asking the neighbours for one may lead back here.
    const vision::Evidence evidence =
        vision::evidence_for(device, [&] { return vulkan::open_gpu(text(device.index)); });
    CAMEO_LOG(info, "On ", device.name, ", ", evidence.describe());
    if (!evidence.is_right()) failures += text(" ", device.name, ": ", evidence.describe(), ".");
    if (!evidence.is_right() ||
        (evidence.verdict == vision::Evidence::Verdict::slower && !needs_gpu))
      continue;
    try {
      // An empty name stands for a neighbour's device, or else the first.
      return open_shared_gpu(element, &device == devices.data() ? "" : text(device.index));
    } catch (const Error& error) {
      failures += text(" ", device.name, ": ", error.what());
    }
  }
  return nullptr;
}

}  // namespace

void Engine::start(const EngineSettings& settings) {
  settings_ = settings;
  stats_.reset();
  std::string failures;
  const std::shared_ptr<Gpu> gpu = open_gpu_for(element_, settings, failures);
  if (settings.precision == vulkan::Precision::fp16 && !gpu) {
    throw Error(Fault::settings, "precision=fp16 needs Vulkan, but ",
                settings.backend == BackendChoice::cpu ? "backend=cpu is set"
                                                       : "backend=auto found no hardware GPU",
                ". Set precision=fp32, or backend=vulkan.", failures);
  }
  move_to(gpu);
  if (failures.empty()) return;
  GST_ELEMENT_WARNING(element_, RESOURCE, OPEN_READ_WRITE,
                      ("A GPU cannot be used, so backend=auto runs on %s.%s",
                       gpu ? backend_->device_name().c_str() : "the CPU", failures.c_str()),
                      (nullptr));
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
  CAMEO_LOG(info, "Running on ", backend_->device_name());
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

bool Engine::follow(const Frame& frame, std::span<const Mask> masks) {
  if (settings_.backend == BackendChoice::cpu || !settings_.device.empty()) return false;
  std::shared_ptr<Gpu> holder = frame.planes[0].buffer->gpu();
  for (const Mask& mask : masks) {
    if (!holder) holder = mask.grid.buffer->gpu();
  }
  if (!holder || holder == backend_->gpu()) return false;
  CAMEO_LOG(debug, "Following a frame or a mask to its GPU");
  move_to(holder);
  return true;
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
  if (shared || kind == VulkanQuery::search) return false;
  try {
    std::string failures;
    shared = open_gpu_for(element_, settings, failures);
  } catch (const Error&) {
    return false;  // start() reports it.
  }
  if (!shared) return false;
  hold(shared);
  return answer_vulkan_query(element_, query, *shared);
}

}  // namespace cameo
