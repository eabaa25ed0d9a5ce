#include "kernels/ops/backend.h"

#include "kernels/core/memory.h"
#include "kernels/core/stopwatch.h"
#include "kernels/ops/families.h"
#include "kernels/ops/layers/plan.h"

namespace cameo {

const char* Command::name() const {
#define CAMEO_NAME(Op) \
  if (get_if<Op>() != nullptr) return #Op;
  CAMEO_KERNELS(CAMEO_NAME)
  return "";
}

void Backend::check(std::span<const Command> commands) {
  for (const Command& command : commands) visit_kernel(command, [](const auto& op) { op.check(); });
}

void Backend::submit(std::span<const Command> commands) {
  check(commands);
  execute(commands);
}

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
