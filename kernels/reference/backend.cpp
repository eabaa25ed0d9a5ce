#include "kernels/core/stopwatch.h"
#include "kernels/reference/reference.h"

namespace cameo::reference {
namespace {

struct ReferenceProgram final : Program {
  explicit ReferenceProgram(const Plan& source)
      : Program(allocate_host(source.arena_bytes)), plan(source) {}

  Plan plan;
};

class ReferenceBackend final : public Backend {
 public:
  std::string device_name() const override { return "scalar reference"; }

  std::shared_ptr<Program> compile(const Plan& plan) override {
    return std::make_shared<ReferenceProgram>(plan);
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
    for (const Command& command : commands) {
      std::visit([](const auto& one) { perform(one); }, command);
    }
  }

  static void perform(const RunProgram& command) {
    const auto& program = dynamic_cast<const ReferenceProgram&>(*command.program);
    uint8_t* arena = program.arena()->map(Access::write);
    for (const Layer& layer : program.plan.layers) run(program.plan, layer, arena);
  }

  static void perform(const CopyBytes& copy) { copy_bytes(copy); }

  static void perform(const CopyFrame& copy) { copy_rows(copy.from, copy.to); }

  static void perform(const RefinePoints& refine) { refine_points(refine); }

  static void perform(const Paint& command) { paint(command); }

  template <class PictureCommand>
  static void perform(const PictureCommand& command) {
    run(command);
  }
};

}  // namespace

std::unique_ptr<Backend> create_backend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace cameo::reference
