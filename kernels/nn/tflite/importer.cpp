#include "kernels/nn/tflite/importer.h"

namespace cameo::nn {

Importer::Importer(const tflite::Operator& op, TensorTable& tensors, Graph& graph)
    : Builder(graph), op(op), tensors(tensors) {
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

}  // namespace cameo::nn
