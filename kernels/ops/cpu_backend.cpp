#include <sched.h>

#include "kernels/ops/backends.h"
#include "kernels/ops/families.h"
#include "kernels/ops/layers/cpu/program.h"

namespace cameo::cpu {
namespace {

// The models' layers are too small to keep more than four threads busy.
int automatic_threads() {
  constexpr int kMost = 4;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return 1;
  return std::clamp(CPU_COUNT(&allowed), 1, kMost);
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads) : workspace_(threads) {}

  std::string device_name() const override { return active_instruction_set(); }

  std::shared_ptr<Program> compile(Plan plan) override {
    return std::make_shared<CpuProgram>(std::move(plan));
  }

  PlanOptions plan_options() const override { return {{Fusion::rows}}; }

  // Each thread may hold one window of a convolution, or one row of a resize or a pool.
  size_t memory_for(const Plan& plan) const override {
    size_t floats = 0;
    for (const Layer& layer : plan.layers) {
      const auto* conv = std::get_if<Conv>(&layer.op);
      if (conv == nullptr && !layer.is<Resize, Pool>()) continue;
      const Tensor& in = plan.tensors[layer.input];
      floats = std::max(floats,
                        size_t{1} * in.pitch * (conv != nullptr ? conv->window.taps() : in.width));
    }
    return Backend::memory_for(plan) + workspace_.pool.threads() * floats * sizeof(float);
  }

  std::vector<double> time_layers(const Program& program) override {
    return dynamic_cast<const CpuProgram&>(program).time(workspace_);
  }

 private:
  void execute(std::span<const Command> commands) override {
    for (const Command& command : commands) {
      workspace_.reset();
      visit_kernel(command, [this](const auto& op) { run(op, workspace_); });
    }
  }

  Workspace workspace_;
};

}  // namespace

std::unique_ptr<Backend> create_backend(int threads) {
  choose_instruction_set();
  return std::make_unique<CpuBackend>(threads > 0 ? threads : automatic_threads());
}

}  // namespace cameo::cpu
