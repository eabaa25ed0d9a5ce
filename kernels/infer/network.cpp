#include "kernels/infer/network.h"

#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/infer/arena.h"

namespace cameo::infer {

Network::Network(Backend& backend, Graph graph, const Limits& limits) {
  const std::string origin = graph.origin;
  Lowered lowered = lower(std::move(graph));
  plan_arena(lowered);
  const Plan& plan = lowered.plan;
  if (plan.arena_bytes > limits.memory_bytes) {
    throw Error(Fault::memory, "The model ", origin, " needs ", plan.arena_bytes >> 20U,
                " MB of working memory, and the limit is ", limits.memory_bytes >> 20U,
                " MB. Use a smaller model.");
  }
  program_ = backend.compile(plan);
  input_ = plan.tensors[lowered.input];
  for (const int index : lowered.outputs) outputs_.push_back(plan.tensors[index]);
  for (const Constant& constant : lowered.constants) {
    write(plan.tensors[constant.tensor], constant.values);
  }
}

void Network::write_input(std::span<const float> values) const { write(input_, values); }

void Network::write(const Tensor& tensor, std::span<const float> values) const {
  require(values.size() == tensor.elements(), "values do not fill their tensor");
  float* to = arena()->write_floats() + tensor.offset / sizeof(float);
  std::fill_n(to, tensor.floats(), 0.0F);
  for (size_t first = 0; first < values.size(); first += tensor.channels, to += tensor.pitch) {
    std::copy_n(&values[first], tensor.channels, to);
  }
}

std::vector<float> Network::read_output(size_t index) const {
  const Tensor& tensor = outputs_.at(index);
  const float* from = arena()->read_floats() + tensor.offset / sizeof(float);
  return {from, from + tensor.elements()};
}

}  // namespace cameo::infer
