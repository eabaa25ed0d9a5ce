#include <sched.h>

#include "kernels/cpu/composite/kernels.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/matte/kernels.h"
#include "kernels/cpu/measure/kernels.h"
#include "kernels/cpu/program.h"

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

  std::shared_ptr<Program> compile(const Plan& plan) override {
    return std::make_shared<CpuProgram>(plan);
  }

  bool streams_rows() const override { return true; }

  // Each thread may hold one window of a convolution, or one row of a resize.
  size_t memory_for(const Plan& plan) const override {
    size_t floats = 0;
    for (const Layer& layer : plan.layers) {
      const auto* conv = std::get_if<Conv>(&layer.op);
      if (conv == nullptr && !std::holds_alternative<Resize>(layer.op)) continue;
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
      std::visit([this](const auto& one) { this->perform(one); }, command);
    }
  }

  void perform(const RunProgram& command) {
    dynamic_cast<const CpuProgram&>(*command.program).run(workspace_);
  }

  static void perform(const CopyBytes& copy) { copy_bytes(copy); }

  static void perform(const CopyFrame& copy) { copy_rows(copy.from, copy.to); }

  static void perform(const RefinePoints& refine) { refine_points(refine); }

  static void perform(const Paint& command) { paint(command); }

  template <class PictureCommand>
  void perform(const PictureCommand& command) {
    run(command, workspace_);
  }

  Workspace workspace_;
};

}  // namespace

std::unique_ptr<Backend> create_backend(int threads) {
  choose_instruction_set();
  return std::make_unique<CpuBackend>(threads > 0 ? threads : automatic_threads());
}

}  // namespace cameo::cpu
