// The CPU back end: Highway kernels, chosen at run time, on a pool of threads.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/core/backend.h"

namespace cameo::cpu {

// `threads` includes the caller's; 0 chooses. Results do not depend on it.
std::unique_ptr<Backend> create_backend(int threads);

// Holds these kernels to the instruction set that CAMEO_CPU names, if any, and throws if there is
// no such set. It reads the variable once, and every other function here calls it.
void choose_instruction_set();

// The instruction sets that are compiled in and that this CPU has, best first, without those that
// are better than CAMEO_CPU's.
std::vector<std::string> instruction_sets();

// Holds every CPU back end to one of them, or to the best if the name is empty. It is for tests and
// benchmarks: call it while no CPU back end exists.
void force_instruction_set(const std::string& name);

}  // namespace cameo::cpu
