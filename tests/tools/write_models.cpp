// Writes small models into a folder, for the tests of the command and as the fuzzer's seeds.
#include <iostream>

#include "tests/kernels/nn/sample_models.h"

namespace cameo::test {
namespace {

// The reader then computes the results' shapes, so that a changed option is not refused at once.
ModelFile with_open_shapes(ModelFile model) {
  for (const ModelFile::Operator& op : model.operators) {
    if (op.code == Op::custom || op.code == Op::reshape || op.code == Op::squeeze) continue;
    ModelFile::Tensor& result = model.tensors[op.outputs[0]];
    result.signature.assign(result.shape.size(), -1);
    result.shape.assign(result.shape.size(), 1);
  }
  return model;
}

void write_models(const std::string& folder) {
  every_operator().save(folder + "/standard.tflite");
  converted_operators().save(folder + "/converted.tflite");
  with_open_shapes(every_operator()).save(folder + "/standard-open.tflite");
  with_open_shapes(converted_operators()).save(folder + "/converted-open.tflite");

  ModelFile model({1, 3, 8, 8});
  model.add(Op::tanh, {0}, {1, 3, 8, 8});
  model.save(folder + "/picture.tflite");
  model.add(Op::gather, {0}, {1});
  model.add(Op::custom, {0}, {1});
  model.operators.back().custom_name = "Mystery";
  model.save(folder + "/unsupported.tflite");
}

}  // namespace
}  // namespace cameo::test

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: write-models FOLDER\n";
    return 2;
  }
  cameo::test::write_models(argv[1]);
}
