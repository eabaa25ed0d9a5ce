#include "kernels/vision/device/evidence.h"

#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "kernels/core/error.h"
#include "kernels/ops/backends.h"
#include "kernels/vision/device/trial_job.h"

namespace cameo::vision {
namespace {

using Verdict = Evidence::Verdict;

// The best of a few runs is the one that neither a cold cache nor another program has held up.
double best_time(TrialJob& job, double budget_seconds) {
  constexpr int kMostRuns = 8;
  double best = job.run();
  double spent = best;
  for (int run = 1; run < kMostRuns && spent + best < budget_seconds; ++run) {
    const double seconds = job.run();
    best = std::min(best, seconds);
    spent += seconds;
  }
  return best;
}

Evidence measure(Gpu& gpu) {
  constexpr double kCpuSeconds = 0.06;
  constexpr double kGpuSeconds = 0.12;
  const auto host = cpu::create_backend(0);
  const auto device = vulkan::create_backend(gpu);
  TrialJob on_cpu(*host);
  TrialJob on_gpu(*device);
  Evidence found{.gpu_seconds = best_time(on_gpu, kGpuSeconds),
                 .cpu_seconds = best_time(on_cpu, kCpuSeconds)};
  found.verdict = !on_gpu.agrees_with(on_cpu)             ? Verdict::wrong
                  : found.gpu_seconds < found.cpu_seconds ? Verdict::faster
                                                          : Verdict::slower;
  return found;
}

// A cache may be shared by machines, so the CPU is part of the name. The first number is the job's
// version.
std::string file_for(const vulkan::DeviceEntry& device) {
  const std::string all = text(device.name, device.driver, cpu::active_instruction_set(),
                               std::thread::hardware_concurrency());
  return text("trial-1-", std::hex, std::hash<std::string>()(all));
}

std::optional<Evidence> parse(const std::string& words) {
  std::istringstream in(words);
  in.imbue(std::locale::classic());
  Evidence found;
  int verdict = 0;
  if (!(in >> verdict >> found.gpu_seconds >> found.cpu_seconds)) return std::nullopt;
  found.verdict = static_cast<Verdict>(verdict);
  return found;
}

}  // namespace

std::string Evidence::describe() const {
  if (verdict == Verdict::failing) return "it fails: " + failure;
  if (verdict == Verdict::wrong)
    return "its result differs from the CPU's. Run cameo selftest, and update its driver";
  return text("it is ", verdict == Verdict::faster ? "faster" : "slower", " than the CPU, with ",
              rounded(1000 * gpu_seconds, 1), " ms against ", rounded(1000 * cpu_seconds, 1));
}

Evidence evidence_for(const vulkan::DeviceEntry& device,
                      const std::function<std::shared_ptr<Gpu>()>& open) try {
  static std::mutex mutex;  // Two trials at once would slow each other.
  static std::map<std::string, Evidence> known;
  const std::string file = file_for(device);
  const std::lock_guard lock(mutex);
  if (const auto found = known.find(file); found != known.end()) return found->second;
  if (const auto recalled = parse(vulkan::recall(file))) return known[file] = *recalled;
  const Evidence found = measure(*open());
  vulkan::remember(
      file, text(static_cast<int>(found.verdict), ' ', found.gpu_seconds, ' ', found.cpu_seconds));
  return known[file] = found;
} catch (const Error& error) {
  std::string cause = error.what();
  if (cause.ends_with('.')) cause.pop_back();
  return {.failure = cause};
}

}  // namespace cameo::vision
