#include "kernels/infer/network.h"

#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/infer/arena.h"
#include "kernels/infer/streaming.h"

namespace cameo::infer {

Lowered plan(Graph graph, bool streams_rows) {
  Lowered network = lower(std::move(graph));
  if (streams_rows) choose_streamed(network);
  plan_arena(network);
  return network;
}

Network::Network(Backend& backend, Graph graph) {
  const Graph label{graph.origin, graph.limits};
  const Lowered network = plan(std::move(graph), backend.streams_rows());
  const size_t needed = backend.memory_for(network.plan);
  check_memory_limit(label, needed, false);
  if (const size_t left = backend.free_memory(); needed > left) {
    throw Error(Fault::memory, "The model ", label.origin, " needs ", describe_bytes(needed), "; ",
                backend.gpu() ? "this device, " + backend.device_name() + "," : "this machine",
                " has ", describe_bytes(left),
                " free. Close other programs, or use a smaller model",
                backend.gpu() ? ", another device or backend=cpu." : ".");
  }
  try {
    compile(backend, network);
  } catch (const Error& error) {
    throw Error(error.fault(), "The model ", label.origin, " could not be made ready. ",
                error.what());
  }
}

void Network::compile(Backend& backend, const Lowered& network) {
  const Plan& plan = network.plan;
  program_ = backend.compile(plan);
  input_ = plan.tensors[network.input];
  for (const int index : network.outputs) outputs_.push_back(plan.tensors[index]);
  for (const Constant& constant : network.constants) {
    write(plan.tensors[constant.tensor], constant.values);
  }
}

void Network::write_input(std::span<const float> values) const { write(input_, values); }

void Network::write(const Tensor& tensor, std::span<const float> values) const {
  require(values.size() == tensor.elements(), "values do not fill their tensor");
  float* to = arena()->write_floats() + tensor.offset / sizeof(float);
  const bool is_picture = tensor.channels == 3 && tensor.pitch == kQuad;
  for (size_t first = 0; first < values.size(); first += tensor.channels, to += tensor.pitch) {
    const float* from = &values[first];
    if (is_picture) {  // Known lengths need no calls.
      *std::copy_n(from, 3, to) = 0;
    } else {
      std::fill(std::copy_n(from, tensor.channels, to), to + tensor.pitch, 0.0F);
    }
  }
}

std::vector<float> Network::read_output(size_t index) const {
  const Tensor& tensor = outputs_.at(index);
  const float* from = arena()->read_floats() + tensor.offset / sizeof(float);
  return {from, from + tensor.elements()};
}

}  // namespace cameo::infer
