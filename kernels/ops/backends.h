// Makes the three back ends. The reference is the scalar definition of every kernel, and only tests
// and the self-test run it. The CPU runs Highway kernels on a pool of threads. Vulkan runs compute
// shaders; in a build without it, making that back end throws.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/gpu/gpu.h"
#include "kernels/ops/backend.h"

namespace cameo::reference {

std::unique_ptr<Backend> create_backend();

}  // namespace cameo::reference

namespace cameo::cpu {

// `threads` includes the caller's; 0 chooses. Results do not depend on it.
std::unique_ptr<Backend> create_backend(int threads);

// Holds these kernels to the instruction set that CAMEO_CPU names, if any, and throws if there is
// no such set. It reads the variable once, and every other function here calls it.
void choose_instruction_set();

// Returns the instruction sets that are compiled in and that this CPU has, best first, without
// those that are better than CAMEO_CPU's.
std::vector<std::string> instruction_sets();

// Returns the one that the kernels run on now.
std::string active_instruction_set();

// Holds every CPU back end to one of them, or to the best if the name is empty. It is for tests and
// benchmarks: call it while no CPU back end exists.
void force_instruction_set(const std::string& name);

// Returns whether the CPU adds full vectors on other units than it multiplies them, as AMD's do.
bool has_spare_adders();

// Makes that the answer from now on, or the CPU's own if it is empty. It is for tests.
void force_spare_adders(std::optional<bool> answer);

}  // namespace cameo::cpu

namespace cameo::vulkan {

// How networks store their weights and the tensors between their layers. Sums are fp32 in both, as
// are inputs and outputs. Shaders convert by themselves, so every device has both.
enum class Precision { fp32, fp16 };

// `counters` may be null.
std::unique_ptr<Backend> create_backend(Gpu& gpu, std::shared_ptr<Counters> counters = nullptr,
                                        Precision precision = Precision::fp32);

// Returns all that a back end has done, without warm-ups. It is zero unless that is Vulkan's.
WorkCounters work_of(const Backend& backend);

// These are what a back end gives on any device. Without Vulkan, the memory is 0.
PlanOptions plan_options(Precision precision);
size_t memory_for(const Plan& plan);

}  // namespace cameo::vulkan
