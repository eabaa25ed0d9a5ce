#include "kernels/nn/builder.h"

#include <algorithm>

namespace cameo::nn {
namespace {

Move::Distance times(Move::Distance distance, int factor) {
  return {distance.pixels * factor, distance.channels * factor};
}

}  // namespace

int product_of(std::span<const int> sizes) {
  // With channels rounded up to quads, every index into a tensor still fits an int.
  constexpr int64_t kMaxElements = int64_t{1} << 28U;
  int64_t count = 1;
  for (const int size : sizes) {
    expect(size >= 1, "a tensor has an empty or dynamic shape");
    count *= size;
    expect(count <= kMaxElements, "a tensor is larger than 1 GB");
  }
  return static_cast<int>(count);
}

Shape shape_of(const Dimensions& dimensions) {
  const size_t rank = dimensions.size();
  const int elements = product_of(dimensions);
  const int channels = rank > 0 ? dimensions[rank - 1] : 1;
  const int width = rank > 1 ? dimensions[rank - 2] : 1;
  return {elements / channels / width, width, channels};
}

int Operand::axis(int given) const {
  expect(given >= -rank() && given < rank(), "its axis does not exist");
  return given < 0 ? given + rank() : given;
}

Move::Distance Operand::step(int axis) const {
  if (axis == rank() - 1) return {0, 1};
  return {product_of(std::span(dimensions).subspan(axis + 1, rank() - axis - 2)), 0};
}

Operand Builder::add(const Wiring& wiring, const Dimensions& dimensions,
                     decltype(Node::op) kind) const {
  // Some operators make many nodes, and the planner's time grows with their square.
  constexpr size_t kNodesPerOperator = 3;
  if (graph.nodes.size() >= kNodesPerOperator * std::max(graph.limits.operators, size_t{10})) {
    throw Refusal("the model makes more than ", graph.nodes.size(), " layers");
  }
  const int value = graph.add_node(wiring, shape_of(dimensions), std::move(kind));
  graph.nodes.back().origin = static_cast<int>(graph.operators.size()) - 1;
  return {value, dimensions};
}

int Builder::uniform(float value, int channels) const {
  graph.spend(channels);
  const int pixel = graph.add_value({1, 1, channels});
  graph.values[pixel].constant.assign(channels, value);
  return pixel;
}

Operand Builder::activate(const Operand& from, Activation activation, Bounds bounds) const {
  return add({.input = from.value, .before = activation, .before_bounds = bounds}, from.dimensions,
             Elementwise{});
}

Operand Builder::reshape(const Operand& from, const Dimensions& to) const {
  expect(product_of(from.dimensions) == product_of(to));
  if (from.shape() == shape_of(to)) return {from.value, to};
  return add({from.value}, to, Reshape{});
}

Operand Builder::move(const Operand& from, const Dimensions& to, Move walk) const {
  std::erase_if(walk.loops, [](const Move::Loop& loop) { return loop.count == 1; });
  expect(walk.loops.size() <= Copy::kRank, "it rearranges more than five dimensions");
  return add({from.value}, to, std::move(walk));
}

Operand Builder::slice(const Operand& from, const Dimensions& to, const std::vector<int>& begin,
                       const std::vector<int>& steps) const {
  const Operand target{kNoTensor, to};
  Move walk;
  bool whole = to == from.dimensions;
  for (int axis = 0; axis < from.rank(); ++axis) {
    const int step = steps.empty() || to[axis] == 1 ? 1 : steps[axis];
    const int64_t last = begin[axis] + int64_t{step} * (to[axis] - 1);
    expect(std::min<int64_t>(begin[axis], last) >= 0 &&
           std::max<int64_t>(begin[axis], last) < from.dimensions[axis]);
    whole = whole && step == 1;
    walk.loops.push_back({to[axis], times(from.step(axis), step), target.step(axis)});
    walk.start.pixels += from.step(axis).pixels * begin[axis];
    walk.start.channels += from.step(axis).channels * begin[axis];
  }
  return whole ? from : move(from, to, std::move(walk));
}

Operand Builder::transpose(const Operand& from, const std::vector<int>& order) const {
  if (std::is_sorted(order.begin(), order.end())) return from;
  Operand target{kNoTensor, {}};
  for (const int axis : order) target.dimensions.push_back(from.dimensions[axis]);
  Move walk;
  for (int axis = 0; axis < from.rank(); ++axis) {
    walk.loops.push_back({target.dimensions[axis], from.step(order[axis]), target.step(axis)});
  }
  return move(from, target.dimensions, std::move(walk));
}

Operand Builder::broadcast(const Operand& from, const Dimensions& to) const {
  const Operand target{kNoTensor, to};
  Operand source = from;
  source.dimensions.insert(source.dimensions.begin(), target.rank() - from.rank(), 1);
  if (source.dimensions == to) return source;
  product_of(to);
  Move walk;
  for (int axis = 0; axis < target.rank(); ++axis) {
    const int factor = source.dimensions[axis] == 1 ? 0 : 1;
    walk.loops.push_back({to[axis], times(source.step(axis), factor), target.step(axis)});
  }
  return move(from, to, std::move(walk));
}

Broadcast::Broadcast(const Builder& builder, const Operand& first, const Operand& second)
    : builder_(builder), given_{first, second}, result_(std::max(first.rank(), second.rank()), 1) {
  for (const Operand& operand : given_) {
    auto size = result_.end() - operand.rank();
    for (const int own : operand.dimensions) {
      expect(own == *size || own == 1 || *size == 1);
      *size = std::max(*size, own);
      ++size;
    }
  }
}

int Broadcast::full_or_pixel(unsigned position) const {
  const Operand& operand = given_[position];
  const int channels = shape_of(result_).channels;
  if (operand.shape().pixels() != 1) return full(position).value;
  if (operand.shape().channels == channels) return operand.value;
  const std::vector<float>& constant = builder_.graph.values[operand.value].constant;
  if (!constant.empty()) return builder_.uniform(constant[0], channels);
  return builder_.broadcast({operand.value, {}}, {channels}).value;
}

}  // namespace cameo::nn
