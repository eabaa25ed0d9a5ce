// Builds and runs small graphs.
#pragma once

#include <vector>

#include "kernels/nn/graph.h"
#include "kernels/ops/backend.h"
#include "tests/support/random.h"

namespace cameo::test {

// Each method appends a node and returns its value. Weights are random.
class GraphBuilder {
 public:
  explicit GraphBuilder(Shape input, int seed = 1);

  Random random;
  nn::Graph graph;

  int input() const { return graph.input; }
  Shape shape(int value) const { return graph.shape(value); }

  int constant(Shape shape);
  // These three have no padding.
  int conv(int from, int channels, int side = 1, int stride = 1);
  int depthwise(int from, int side, int stride = 1);
  int pool(int from, int side, bool maximum);
  int activate(int from, Activation activation, Bounds bounds = {});
  int add(int from, int other);
  int multiply(int from, int other);
  int mean(int from);
  int resize(int from, int height, int width);
  int pad(int from, const nn::Pad& before, Shape growth);
  int reshape(int from, Shape to);
  int depth_to_space(int from, int block);
  int concat(int axis, const std::vector<int>& parts);

  // The outputs are named "0", "1" and so on.
  nn::Graph finish(const std::vector<int>& outputs) const;

 private:
  int emit(const Wiring& wiring, Shape shape, decltype(nn::Node::op) op);
  Shape slid(int from, int channels, int side, int stride) const;
};

// Has every kind of node, by chance, and the patterns that the passes look for.
nn::Graph random_graph(int seed, int height = 5, int width = 6);

// Runs it twice, since a run must not depend on what the last one left. Returns each output.
std::vector<std::vector<float>> evaluate(Backend& backend, const nn::Graph& graph,
                                         const std::vector<float>& input);

// On the reference, with the outputs end to end.
std::vector<float> evaluate(const nn::Graph& graph, const std::vector<float>& input);

std::vector<float> random_input(const nn::Graph& graph);

// 1, 2, 3 and so on.
std::vector<float> counting(size_t count);

}  // namespace cameo::test
