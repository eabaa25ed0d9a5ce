// Reads the operators with which a model computes shapes. With fixed inputs, these are constants.
#include <functional>

#include "kernels/nn/tflite/operators.h"

namespace cameo::nn {
namespace {

Dimensions dimensions_of(const Importer& in, unsigned position) {
  return in.tensors.dimensions(in.argument(position));
}

void finish(const Importer& in, const std::vector<int>& list) {
  in.tensors.write_list(in.result(), list, {static_cast<int>(list.size())});
}

void shape(const Importer& in) { finish(in, in.input().dimensions); }

void keep(const Importer& in) {
  in.tensors.write_list(in.result(), in.integers(0), in.tensors.dimensions(in.result()));
}

void join(const Importer& in) {
  std::vector<int> list;
  for (unsigned position = 0; position < count_of(in.op.inputs()); ++position) {
    expect(in.tensors.is_list(in.argument(position)) && dimensions_of(in, position).size() <= 1,
           "it is supported only on the sizes of a shape");
    const std::vector<int> part = in.integers(position);
    list.insert(list.end(), part.begin(), part.end());
  }
  finish(in, list);
}

void slice(const Importer& in) {
  const std::vector<int> from = in.integers(0);
  expect(dimensions_of(in, 0).size() == 1);
  const Slicing slicing = slicing_of(in, dimensions_of(in, 0));
  std::vector<int> list(slicing.counts[0]);
  for (int i = 0; i < slicing.counts[0]; ++i)
    list[i] = from[slicing.begin[0] + i * slicing.steps[0]];
  finish(in, list);
}

template <class Operation>
void combine(const Importer& in) {
  const std::vector<int> a = in.integers(0);
  const std::vector<int> b = in.integers(1);
  expect(a.size() == b.size() || a.size() == 1 || b.size() == 1);
  std::vector<int> list(std::max(a.size(), b.size()));
  for (size_t i = 0; i < list.size(); ++i) {
    const int64_t value = Operation()(int64_t{a[i % a.size()]}, int64_t{b[i % b.size()]});
    expect(value >= INT32_MIN && value <= INT32_MAX, "a size is out of range");
    list[i] = static_cast<int>(value);
  }
  finish(in, list);
}

constexpr OperatorReader kReaders[] = {
    {"ADD", combine<std::plus<>>},
    {"CAST", keep},
    {"CONCATENATION", join},
    {"MUL", combine<std::multiplies<>>},
    {"PACK", join},
    {"RESHAPE", keep},
    {"SHAPE", shape},
    {"STRIDED_SLICE", slice},
    {"SUB", combine<std::minus<>>},
};

}  // namespace

std::span<const OperatorReader> size_readers() { return kReaders; }

}  // namespace cameo::nn
