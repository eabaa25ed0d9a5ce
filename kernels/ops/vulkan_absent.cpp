// gpu/gpu.h and the Vulkan part of backends.h, for a build without Vulkan.
#include "kernels/core/error.h"
#include "kernels/ops/backends.h"
#include "kernels/ops/layers/plan.h"

namespace cameo::vulkan {
namespace {

[[noreturn]] void refuse() {
  throw Error(Fault::not_found,
              "This build of Cameo has no Vulkan back end. Build it with -Dvulkan=enabled, or set "
              "backend=cpu.");
}

}  // namespace

std::shared_ptr<Gpu> open_gpu(const std::string& /*name*/) { refuse(); }
std::vector<DeviceEntry> hardware_devices() { return {}; }
std::vector<DeviceEntry> list_devices() { refuse(); }
DeviceFacts facts_of(Gpu& /*gpu*/) { refuse(); }
std::string cache_folder() { return {}; }
std::string recall(const std::string& /*name*/) { return {}; }
void remember(const std::string& /*name*/, const std::string& /*words*/) {}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::unique_ptr<Backend> create_backend(Gpu& /*gpu*/, std::shared_ptr<Counters> /*counters*/,
                                        Precision /*precision*/) {
  refuse();
}

WorkCounters work_of(const Backend& /*backend*/) { return {}; }
PlanOptions plan_options(Precision /*precision*/) { return {}; }
size_t memory_for(const Plan& /*plan*/) { return 0; }

}  // namespace cameo::vulkan
