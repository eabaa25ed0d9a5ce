// The tensors of a TFLite file, as values and constants of a Graph.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/infer/graph.h"
#include "kernels/infer/tflite_generated.h"

namespace cameo::infer {

// What is wrong with a model. The reader adds the file's name and the cure.
class Refusal : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Refusal(const Parts&... parts) : std::runtime_error(text(parts...)) {}
};

template <class T>
size_t count_of(const flatbuffers::Vector<T>* list) {
  return list != nullptr ? list->size() : 0;
}

// All indices are those of the file, and are checked. Value i of the graph is tensor i.
class TensorTable {
 public:
  TensorTable(const tflite::Model& model, const tflite::Subgraph& subgraph, const Limits& limits,
              Graph& graph);

  std::string name(int index) const;
  std::vector<int> dimensions(int index) const;

  // The value for a tensor that a node reads: an earlier result or a constant.
  int read(int index);
  // The value for a tensor that a node or the caller writes.
  int write(int index);

  // Makes `index` another name of the constant `source`, as DEQUANTIZE and DENSIFY do.
  void alias(int index, int source);
  // Constants, widened and made dense.
  std::vector<float> floats(int index);
  std::vector<int> integers(int index) const;

 private:
  const tflite::Tensor& tensor(int index) const;
  Shape shape(int index) const;
  size_t elements(int index) const;
  std::span<const uint8_t> stored(int index) const;
  bool is_constant(int index) const;

  const tflite::Model& model_;
  const tflite::Subgraph& subgraph_;
  Graph& graph_;
  size_t budget_;             // Bytes that constants may still take.
  std::vector<int> storage_;  // The tensor whose bytes each tensor stands for.
  std::vector<bool> ready_;
};

}  // namespace cameo::infer
