#include "kernels/infer/tflite/importer.h"

namespace cameo::infer {
namespace {

Move::Distance times(Move::Distance distance, int factor) {
  return {distance.pixels * factor, distance.channels * factor};
}

}  // namespace

int Operand::axis(int given) const {
  expect(given >= -rank() && given < rank(), "its axis does not exist");
  return given < 0 ? given + rank() : given;
}

Move::Distance Operand::step(int axis) const {
  if (axis == rank() - 1) return {0, 1};
  return {product_of(std::span(dimensions).subspan(axis + 1, rank() - axis - 2)), 0};
}

Importer::Importer(const tflite::Operator& op, TensorTable& tensors, Graph& graph)
    : op(op), tensors(tensors), graph_(graph) {
  expect(count_of(op.outputs()) == 1, "it does not have exactly one output");
}

int Importer::argument(unsigned position) const {
  expect(position < count_of(op.inputs()), "it has too few inputs");
  return op.inputs()->Get(position);
}

bool Importer::has_argument(unsigned position) const {
  return position < count_of(op.inputs()) && argument(position) != kNoTensor;
}

Operand Importer::input(unsigned position) const {
  return {tensors.read(argument(position)), tensors.dimensions(argument(position))};
}

Operand Importer::add(const Wiring& wiring, const Dimensions& dimensions,
                      decltype(Node::op) kind) const {
  // Some operators make many nodes, and the planner's time grows with their square.
  constexpr size_t kNodesPerOperator = 3;
  if (graph_.nodes.size() >= kNodesPerOperator * std::max(graph_.limits.operators, size_t{10})) {
    throw Refusal("the model makes more than ", graph_.nodes.size(), " layers");
  }
  const int value = graph_.add_node(wiring, shape_of(dimensions), std::move(kind));
  graph_.nodes.back().origin = static_cast<int>(graph_.operators.size()) - 1;
  return {value, dimensions};
}

int Importer::uniform(float value, int channels) const {
  tensors.spend(channels);
  const int pixel = graph_.add_value({1, 1, channels});
  graph_.values[pixel].constant.assign(channels, value);
  return pixel;
}

Operand Importer::activate(const Operand& from, Activation activation, Bounds bounds) const {
  return add({.input = from.value, .before = activation, .before_bounds = bounds}, from.dimensions,
             Elementwise{});
}

Operand Importer::activate(const Operand& from, int code) const {
  switch (code) {
    case 0:
      return from;
    case 1:
      return activate(from, Activation::relu);
    case 2:
      return activate(from, Activation::clip, {-1, 1});
    case 3:
      return activate(from, Activation::relu6);
    case 4:
      return add({from.value}, from.dimensions, Map{Map::Function::tanh});
    default:
      throw Refusal("its fused activation is not supported");
  }
}

Operand Importer::reshape(const Operand& from, const Dimensions& to) const {
  expect(product_of(from.dimensions) == product_of(to));
  if (from.shape() == shape_of(to)) return {from.value, to};
  return add({from.value}, to, Reshape{});
}

Operand Importer::move(const Operand& from, const Dimensions& to, Move walk) const {
  std::erase_if(walk.loops, [](const Move::Loop& loop) { return loop.count == 1; });
  expect(walk.loops.size() <= Copy::kRank, "it rearranges more than five dimensions");
  return add({from.value}, to, std::move(walk));
}

Operand Importer::slice(const Operand& from, const Dimensions& to, const std::vector<int>& begin,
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

Operand Importer::transpose(const Operand& from, const std::vector<int>& order) const {
  if (std::is_sorted(order.begin(), order.end())) return from;
  Operand target{kNoTensor, {}};
  for (const int axis : order) target.dimensions.push_back(from.dimensions[axis]);
  Move walk;
  for (int axis = 0; axis < from.rank(); ++axis) {
    walk.loops.push_back({target.dimensions[axis], from.step(order[axis]), target.step(axis)});
  }
  return move(from, target.dimensions, std::move(walk));
}

Operand Importer::broadcast(const Operand& from, const Dimensions& to) const {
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

Operand Importer::saturate(const Operand& from) const {
  const std::optional<Bounds> bounds = tensors.bounds(result());
  return bounds ? activate(from, Activation::clip, *bounds) : from;
}

void Importer::finish(const Operand& operand) const { finish_as_it_is(saturate(operand)); }

void Importer::finish_within_range(const Operand& operand) const {
  const std::optional<Bounds> to = tensors.bounds(result());
  const std::optional<Bounds> from = to ? tensors.bounds(argument(0)) : std::nullopt;
  const bool fits = from && from->low >= to->low && from->high <= to->high;
  finish_as_it_is(fits ? operand : saturate(operand));
}

void Importer::finish_as_it_is(const Operand& operand) const {
  tensors.bounds(result());
  tensors.write(result(), operand.value, operand.dimensions);
}

}  // namespace cameo::infer
