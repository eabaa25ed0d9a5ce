#include "kernels/ops/layers/cpu/program.h"

#include <malloc.h>

#include <numeric>

#include "kernels/core/stopwatch.h"
#include "kernels/ops/layers/cpu/row_group.h"

namespace cameo::cpu {

namespace {

// Frees the weights of a layer's group, and returns their bytes.
// NOLINTNEXTLINE(misc-no-recursion): as deep as its group has layers.
size_t release_weights(Plan& plan, int index, std::span<const int> producers) {
  size_t bytes = plan.weight_bytes(plan.layers[index], false);
  plan.layers[index].op = Elementwise{};
  for (const int tensor : plan.layers[index].reads()) {
    if (tensor != kNoTensor && plan.tensors[tensor].line_buffered())
      bytes += release_weights(plan, producers[tensor], producers);
  }
  return bytes;
}

}  // namespace

CpuProgram::CpuProgram(Plan plan)
    : Program(allocate_host(plan.arena_bytes)), layers_(plan.layers.size()) {
  float* base = arena()->write_floats();
  std::vector<int> producers(plan.tensors.size());
  for (int index = 0; index < static_cast<int>(layers_); ++index) {
    const Layer& layer = plan.layers[index];
    producers[layer.output] = index;
    if (plan.tensors[layer.output].line_buffered()) continue;
    std::visit(
        [&](const auto& op) {
          if constexpr (requires(Workspace & workspace) {
                          cpu::run(BoundLayer{}, op, workspace);
                        }) {
            if (layer.input == kNoTensor || !plan.tensors[layer.input].line_buffered()) {
              steps_.push_back({index, [op, bound = bind(plan, layer, base)](
                                           Workspace& workspace, std::span<double> /*seconds*/) {
                                  cpu::run(bound, op, workspace);
                                }});
              return;
            }
          }
          steps_.push_back(
              {index, std::bind_front(&RowGroup::run, RowGroup(plan, index, producers, base))});
        },
        layer.op);
    // The packed weights take their place. Large ones have pages of their own, so the heap must
    // give its pages back.
    constexpr size_t kLarge = size_t{1} << 20U;
    if (release_weights(plan, index, producers) >= kLarge) malloc_trim(0);
  }
}

void CpuProgram::run(Workspace& workspace) const {
  for (const Step& step : steps_) {
    workspace.reset();
    step.run(workspace, {});
  }
}

// A step's last layer gets whatever time the others have not claimed.
std::vector<double> CpuProgram::time(Workspace& workspace) const {
  std::vector<double> seconds(layers_);
  const auto total = [&] { return std::accumulate(seconds.begin(), seconds.end(), 0.0); };
  for (const Step& step : steps_) {
    workspace.reset();
    const double before = total();
    Stopwatch watch;
    step.run(workspace, seconds);
    const double elapsed = watch.lap();
    seconds[step.layer] += std::max(elapsed - (total() - before), 0.0);
  }
  return seconds;
}

void run(const RunProgram& command, Workspace& workspace) {
  dynamic_cast<const CpuProgram&>(*command.program).run(workspace);
}

}  // namespace cameo::cpu
