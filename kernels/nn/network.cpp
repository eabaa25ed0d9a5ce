#include "kernels/nn/network.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/core/error.h"
#include "kernels/core/log.h"
#include "kernels/core/memory.h"
#include "kernels/nn/fusion.h"
#include "kernels/nn/memory_planner.h"
#include "kernels/ops/frames/commands.h"

namespace cameo::nn {

Plan complete(Plan lowered, const PlanOptions& options) {
  fuse(lowered, options);
  plan_memory(lowered, options);
  return lowered;
}

Network::Network(Backend& backend, Graph graph) {
  const Graph label{graph.origin, graph.limits};
  Plan plan = complete(lower(std::move(graph)), backend.plan_options());
  const size_t needed = backend.memory_for(plan);
  CAMEO_LOG(info, "The model ", label.origin, " has ", plan.layers.size(), " layers, and takes ",
            describe_bytes(needed), " on ", backend.device_name());
  check_memory_limit(label, needed, false);
  if (const size_t left = backend.free_memory(); needed > left) {
    throw Error(Fault::memory, "The model ", label.origin, " needs ", describe_bytes(needed), "; ",
                backend.gpu() ? "this device, " + backend.device_name() + "," : "this machine",
                " has ", describe_bytes(left),
                " free. Close other programs, or use a smaller model",
                backend.gpu() ? ", another device or backend=cpu." : ".");
  }
  try {
    compile(backend, std::move(plan));
  } catch (const Error& error) {
    throw Error(error.fault(), "The model ", label.origin, " could not be made ready. ",
                error.what());
  }
}

void Network::compile(Backend& backend, Plan plan) {
  input_ = plan.tensors[plan.inputs.front()];
  for (const int index : plan.outputs) outputs_.push_back(plan.tensors[index]);
  for (const int index : plan.states) states_.push_back(plan.tensors[index]);
  const auto tensors = plan.tensors;
  const auto constants = std::exchange(plan.constants, {});
  program_ = backend.compile(std::move(plan));
  for (const auto& [tensor, values] : constants) write(tensors[tensor], values);
  if (states_.empty()) return;
  for (const Tensor& state : states_) write(state, std::vector<float>(state.elements()));
  zeros_ = backend.allocate(std::ranges::max(states_, {}, &Tensor::bytes).bytes());
  std::fill_n(zeros_->map(Access::write), zeros_->size(), 0);
}

void Network::add_run(std::vector<Command>& commands) {
  if (!std::exchange(continues_, true)) {
    for (const Tensor& state : states_)
      commands.emplace_back(CopyBytes{zeros_, 0, arena(), state.bytes(), state.offset});
  }
  commands.emplace_back(run());
}

void Network::write_input(std::span<const float> values) const { write(input_, values); }

void Network::write(const Tensor& tensor, std::span<const float> values) const {
  require(values.size() == tensor.elements(), "values do not fill their tensor");
  float* to = arena()->write_floats() + tensor.offset / sizeof(float);
  size_t first = 0;
  if (tensor.channels == 3 && tensor.pitch == kQuad) {
    // One move a pixel. It takes the next one's first value along, so the last goes by itself.
    for (; first + kQuad <= values.size(); first += 3, to += kQuad) {
      std::memcpy(to, &values[first], sizeof(float) * kQuad);
      to[3] = 0;
    }
  }
  for (; first < values.size(); first += tensor.channels, to += tensor.pitch)
    std::fill(std::copy_n(&values[first], tensor.channels, to), to + tensor.pitch, 0.0F);
}

std::vector<float> Network::read_output(size_t index) const {
  const Tensor& tensor = outputs_.at(index);
  const float* from = arena()->read_floats() + tensor.offset / sizeof(float);
  return {from, from + tensor.elements()};
}

}  // namespace cameo::nn
