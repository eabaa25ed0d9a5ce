#include "kernels/nn/graph.h"

#include "kernels/core/error.h"
#include "kernels/core/memory.h"

namespace cameo::nn {

std::vector<int> Graph::results() const {
  std::vector<int> all;
  all.reserve(outputs.size() + states.size());
  for (const Output& output : outputs) all.push_back(output.value);
  for (const State& state : states) all.push_back(state.next);
  return all;
}

std::vector<int> Graph::reader_counts() const {
  std::vector<int> counts(values.size());
  for (const Node& node : nodes) {
    for (const int source : node.sources()) ++counts[source];
  }
  for (const int value : results()) ++counts[value];
  return counts;
}

bool Graph::is_pointwise(const Node& node) const {
  const auto* conv = std::get_if<Conv>(&node.op);
  if (conv == nullptr || conv->window != Window{} || node.operand != kNoTensor) return false;
  const Shape in = shape(node.input);
  const Shape out = shape(node.output);
  return in.height == out.height && in.width == out.width;
}

void Graph::spend(size_t floats) {
  spent_bytes += floats * sizeof(float);
  check_memory_limit(*this, spent_bytes, true);
}

std::string describe(const std::vector<int>& dimensions) {
  std::string words;
  for (const int size : dimensions)
    words += text(words.empty() ? "" : "x", size < 0 ? "?" : text(size));
  return words.empty() ? "scalar" : words;
}

void check_memory_limit(const Graph& graph, size_t bytes, bool may_be_more) {
  if (bytes <= graph.limits.memory_bytes) return;
  throw Error(Fault::memory, "The model ", graph.origin, " needs ", may_be_more ? "at least " : "",
              describe_bytes(bytes), "; the memory limit is ",
              describe_bytes(graph.limits.memory_bytes),
              ". Raise max-memory, or use a smaller model.");
}

}  // namespace cameo::nn
