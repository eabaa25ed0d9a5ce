#include "kernels/core/stopwatch.h"
#include "kernels/ops/backends.h"
#include "kernels/ops/families.h"
#include "kernels/ops/layers/reference.h"

namespace cameo::reference {
namespace {

class ReferenceBackend final : public Backend {
 public:
  std::string device_name() const override { return "scalar reference"; }

  PlanOptions plan_options() const override { return {}; }

  std::shared_ptr<Program> compile(Plan plan) override {
    return std::make_shared<ReferenceProgram>(std::move(plan));
  }

  std::vector<double> time_layers(const Program& program) override {
    const Plan& plan = dynamic_cast<const ReferenceProgram&>(program).plan;
    std::vector<double> seconds;
    Stopwatch watch;
    for (const Layer& layer : plan.layers) {
      run(plan, layer, program.arena()->map(Access::write));
      seconds.push_back(watch.lap());
    }
    return seconds;
  }

 private:
  void execute(std::span<const Command> commands) override {
    for (const Command& command : commands) visit_kernel(command, [](const auto& op) { run(op); });
  }
};

}  // namespace

std::unique_ptr<Backend> create_backend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace cameo::reference
