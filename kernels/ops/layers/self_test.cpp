#include "kernels/ops/layers/commands.h"
#include "kernels/ops/layers/plan.h"
#include "kernels/ops/trial.h"

namespace cameo {

// The self-test has whole graphs for the kinds of layer.
void self_test(Tag<RunProgram> /*kernel*/, Trial& trial) {
  const Grid values = figure_mask({8, 8});
  const size_t bytes = mask_bytes(values.size);
  const Layer layer{{.input = 0, .output = 1, .before = Activation::logistic}, Elementwise{}};
  const auto program = trial.backend.compile(
      {{{{4, 4, 4}, kQuad, 0}, {{4, 4, 4}, kQuad, bytes}}, {layer}, 2 * bytes});
  std::copy_n(values.buffer->read_floats(), values.size.area(), program->arena()->write_floats());
  trial.run(RunProgram{program});
  trial.keep("one layer", {program->arena(), {8, 16}}, 1);
}

}  // namespace cameo
