#include "tests/kernels/nn/graphs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/core/error.h"
#include "kernels/nn/network.h"
#include "kernels/ops/backends.h"

namespace cameo::test {
namespace {

// Appends a few nodes after `last`. They may also read the values of earlier steps.
int random_step(GraphBuilder& build, int last, const std::vector<int>& earlier) {
  Random& random = build.random;
  const Shape shape = build.shape(last);
  const int side = std::min({random.integer(1, 3), shape.height, shape.width});
  const int channels = random.integer(1, 9);
  const auto activation = random.pick(
      {Activation::relu, Activation::relu6, Activation::hard_swish, Activation::logistic});
  const auto alike = [&] {
    for (const int value : earlier) {
      if (build.shape(value) == shape && random.one_in(2)) return value;
    }
    return random.one_in(2) ? build.constant(shape) : build.conv(last, shape.channels);
  };
  if (static_cast<int>(shape.elements()) > 20 * build.shape(build.input()).pixels())
    return build.conv(last, 3, side, 2);

  switch (random.integer(0, 13)) {
    case 0:
      return build.conv(last, channels, side);
    case 1:
      return build.depthwise(build.pad(last, {1, 2}, {2, 3, 0}), 3, random.integer(1, 2));
    case 2:
      return build.conv(build.pad(last, {0, 1, 1}, {1, 1, 2}), channels, side);
    case 3:
      return build.pool(last, side, random.one_in(2));
    case 4:
      return build.add(last, alike());
    case 5:
      return build.activate(build.add(alike(), last), activation);
    case 6:
      return build.multiply(last, build.activate(alike(), Activation::logistic));
    case 7: {
      const int squeezed = build.mean(build.add(last, alike()));
      const int gate = build.activate(squeezed, Activation::logistic);
      return build.conv(build.multiply(last, gate), channels, side);
    }
    case 8:
      return build.add(last, build.mean(last));
    case 9:
      return build.conv(build.resize(last, shape.height + 3, 2 * shape.width), channels);
    case 10:
      return build.reshape(last, {shape.channels, shape.height, shape.width});
    case 11:
      return build.activate(build.depth_to_space(build.conv(last, 4 * side), 2), activation);
    case 12: {
      const int other = alike();
      return build.concat(random.integer(0, 2), {last, other});
    }
    default:
      return build.activate(last, activation);
  }
}

}  // namespace

GraphBuilder::GraphBuilder(Shape input, int seed) : random(seed) {
  graph.origin = "built.tflite";
  graph.input = graph.add_value(input);
}

int GraphBuilder::emit(const Wiring& wiring, Shape shape, decltype(nn::Node::op) op) {
  graph.nodes.push_back({wiring, std::move(op)});
  return graph.nodes.back().output = graph.add_value(shape);
}

Shape GraphBuilder::slid(int from, int channels, int side, int stride) const {
  const Shape in = shape(from);
  return {(in.height - side) / stride + 1, (in.width - side) / stride + 1, channels};
}

int GraphBuilder::constant(Shape shape) {
  const int value = graph.add_value(shape);
  graph.values[value].constant = random.reals(shape.elements(), -1, 1);
  return value;
}

int GraphBuilder::conv(int from, int channels, int side, int stride) {
  const int terms = side * side * shape(from).channels;
  const float largest = std::sqrt(3 / static_cast<float>(terms));
  return emit({from}, slid(from, channels, side, stride),
              Conv{{side, side, stride, stride},
                   random.reals(static_cast<size_t>(terms) * channels, -largest, largest),
                   random.reals(channels, -1, 1)});
}

int GraphBuilder::depthwise(int from, int side, int stride) {
  const int channels = shape(from).channels;
  return emit({from}, slid(from, channels, side, stride),
              Depthwise{{side, side, stride, stride},
                        random.reals(static_cast<size_t>(side) * side * channels, -0.5F, 0.5F),
                        random.reals(channels, -1, 1)});
}

int GraphBuilder::pool(int from, int side, bool maximum) {
  return emit({from}, slid(from, shape(from).channels, side, 1), Pool{{side, side}, maximum});
}

int GraphBuilder::activate(int from, Activation activation, Bounds bounds) {
  return emit({.input = from, .before = activation, .before_bounds = bounds}, shape(from),
              Elementwise{});
}

int GraphBuilder::add(int from, int other) {
  return emit({.input = from, .residual = other}, shape(from), Elementwise{});
}

int GraphBuilder::multiply(int from, int other) {
  return emit({.input = from, .operand = other}, shape(from), Elementwise{});
}

int GraphBuilder::mean(int from) { return emit({from}, {1, 1, shape(from).channels}, Mean{}); }

int GraphBuilder::resize(int from, int height, int width) {
  const Shape in = shape(from);
  return emit({from}, {height, width, in.channels},
              Resize{Axis::stretch(in.width, width), Axis::stretch(in.height, height)});
}

int GraphBuilder::pad(int from, const nn::Pad& before, Shape growth) {
  const Shape in = shape(from);
  return emit({from},
              {in.height + growth.height, in.width + growth.width, in.channels + growth.channels},
              before);
}

int GraphBuilder::reshape(int from, Shape to) { return emit({from}, to, nn::Reshape{}); }

int GraphBuilder::depth_to_space(int from, int block) {
  const Shape in = shape(from);
  return emit({from}, {in.height * block, in.width * block, in.channels / (block * block)},
              nn::DepthToSpace{block});
}

int GraphBuilder::concat(int axis, const std::vector<int>& parts) {
  const auto along = std::array{&Shape::height, &Shape::width, &Shape::channels}[axis];
  Shape joined = shape(parts[0]);
  joined.*along = 0;
  for (const int part : parts) joined.*along += shape(part).*along;
  return emit({}, joined, nn::Concat{axis, parts});
}

nn::Graph GraphBuilder::finish(const std::vector<int>& outputs) const {
  nn::Graph result = graph;
  for (const int value : outputs) result.outputs.push_back({{text(result.outputs.size())}, value});
  return result;
}

nn::Graph random_graph(int seed, int height, int width) {
  GraphBuilder build({height, width, 1 + seed % 8}, seed);
  std::vector<int> steps{build.input()};
  for (int i = 0; i < 8; ++i) steps.push_back(random_step(build, steps.back(), steps));
  const int any = build.random.integer(0, static_cast<int>(build.graph.values.size()) - 1);
  return build.finish({steps.back(), any});
}

std::vector<std::vector<float>> evaluate(Backend& backend, const nn::Graph& graph,
                                         const std::vector<float>& input) {
  const nn::Network network(backend, graph);
  network.write_input(input);
  backend.submit(std::array<Command, 2>{network.run(), network.run()});
  std::vector<std::vector<float>> outputs(graph.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = network.read_output(i);
  return outputs;
}

std::vector<float> evaluate(const nn::Graph& graph, const std::vector<float>& input) {
  std::vector<float> all;
  for (const auto& output : evaluate(*reference::create_backend(), graph, input)) {
    all.insert(all.end(), output.begin(), output.end());
  }
  return all;
}

std::vector<float> random_input(const nn::Graph& graph) {
  return Random(1).reals(graph.shape(graph.input).elements(), -4, 4);
}

std::vector<float> counting(size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 1.0F);
  return values;
}

}  // namespace cameo::test
