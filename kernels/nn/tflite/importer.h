// Gives an operator's reader its arguments from the file, and takes its result.
#pragma once

#include "kernels/nn/tflite/tensors.h"

namespace cameo::nn {

template <class Options>
const Options& required(const Options* options) {
  expect(options != nullptr, "its options are missing");
  return *options;
}

// One operator of the file.
class Importer : public Builder {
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

  using Builder::activate;
  // `code` is a fused activation of the format.
  Operand activate(const Operand& from, int code) const;
  // Quantised models run in float, but rely on their codes' limits: RELU6 is often just that.
  Operand saturate(const Operand& from) const;

  // Defines the result.
  void finish(const Operand& operand) const;
  // Defines a result that stays within the range of the first input.
  void finish_within_range(const Operand& operand) const;
  // Defines a result that needs no saturate().
  void finish_as_it_is(const Operand& operand) const;
};

}  // namespace cameo::nn
