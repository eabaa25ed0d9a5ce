#include "kernels/core/backend.h"

#include "kernels/core/memory.h"
#include "kernels/core/stopwatch.h"

namespace cameo {

size_t Backend::memory_for(const Plan& plan) const {
  return plan.arena_bytes + plan.weight_bytes(false);
}

size_t Backend::free_memory() const { return free_host_memory(); }

double Backend::time(std::span<const Command> commands) {
  Stopwatch watch;
  submit(commands);
  drain();
  return watch.lap();
}

}  // namespace cameo
