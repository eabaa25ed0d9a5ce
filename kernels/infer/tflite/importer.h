// What the readers of the single operators work with.
#pragma once

#include "kernels/infer/tflite/tensors.h"

namespace cameo::infer {

// A value of the graph, with the dimensions that the file gives it.
struct Operand {
  int value;
  Dimensions dimensions;

  int rank() const { return static_cast<int>(dimensions.size()); }
  Shape shape() const { return shape_of(dimensions); }
  // Counts a negative one from the end. Throws if there is none.
  int axis(int given) const;
  Move::Distance step(int axis) const;
};

template <class Options>
const Options& required(const Options* options) {
  expect(options != nullptr, "its options are missing");
  return *options;
}

// One operator of the file.
class Importer {
 public:
  Importer(const tflite::Operator& op, TensorTable& tensors, Graph& graph);

  const tflite::Operator& op;
  TensorTable& tensors;

  // These are tensors of the file. An optional argument may be left out.
  int argument(unsigned position) const;
  bool has_argument(unsigned position) const;
  int result() const { return op.outputs()->Get(0); }

  Operand input(unsigned position = 0) const;
  std::vector<int> integers(unsigned position) const {
    return tensors.integers(argument(position));
  }

  // These add to the graph.
  Operand add(const Wiring& wiring, const Dimensions& dimensions, decltype(Node::op) kind) const;
  // One pixel, which has this value in each channel.
  int uniform(float value, int channels) const;
  Operand activate(const Operand& from, Activation activation, Bounds bounds = {}) const;
  // `code` is a fused activation of the format.
  Operand activate(const Operand& from, int code) const;
  Operand reshape(const Operand& from, const Dimensions& to) const;
  Operand move(const Operand& from, const Dimensions& to, Move walk) const;
  // Along each axis, `to` elements from `begin` on.
  Operand slice(const Operand& from, const Dimensions& to, const std::vector<int>& begin,
                const std::vector<int>& steps = {}) const;
  Operand transpose(const Operand& from, const std::vector<int>& order) const;
  // Repeats each dimension of size 1.
  Operand broadcast(const Operand& from, const Dimensions& to) const;
  // Quantised models run in float, but rely on their codes' limits: RELU6 is often just that.
  Operand saturate(const Operand& from) const;

  // Defines the result.
  void finish(const Operand& operand) const;
  // For a result that stays within the range of the first input.
  void finish_within_range(const Operand& operand) const;
  // For a result that needs no saturate().
  void finish_as_it_is(const Operand& operand) const;

 private:
  Graph& graph_;
};

}  // namespace cameo::infer
