// A model between the reader and the planner.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "kernels/core/plan.h"

namespace cameo::infer {

// These four only rearrange values. The planner turns them into Copy and Clear layers.

// Surrounds the input with zeros; the output's shape implies how many follow it.
struct Pad {
  int top = 0;
  int left = 0;
  int front = 0;  // Channels.
};

struct Reshape {};

struct DepthToSpace {
  int block = 1;
};

struct Concat {
  int axis = 0;  // Rows, columns or channels.
  std::vector<int> parts;
};

struct Node : Wiring {
  std::variant<Conv, Depthwise, Elementwise, Pool, Mean, Resize, Pad, Reshape, DepthToSpace, Concat>
      op;

  template <class Op>
  bool is() const {
    return std::holds_alternative<Op>(op);
  }
  bool rearranges() const {
    return is<Pad>() || is<Reshape>() || is<DepthToSpace>() || is<Concat>();
  }

  // Every value that the node reads, once for each time that it does.
  std::vector<int> sources() const {
    if (const auto* concat = std::get_if<Concat>(&op)) return concat->parts;
    std::vector<int> values;
    for (const int value : reads()) {
      if (value != kNoTensor) values.push_back(value);
    }
    return values;
  }
};

struct Value {
  Shape shape;
  std::vector<float> constant;  // Empty unless the model stores it.
};

struct Output {
  std::string name;
  int value = kNoTensor;
};

// Each value is written once, before any node reads it, and all shapes are consistent.
struct Graph {
  std::string origin;  // The model's file, for messages.
  std::vector<Value> values;
  std::vector<Node> nodes;
  int input = kNoTensor;
  std::vector<Output> outputs;

  int add_value(Shape shape) {
    values.push_back({shape, {}});
    return static_cast<int>(values.size()) - 1;
  }
  Shape shape(int value) const { return values[value].shape; }
};

struct Limits {
  size_t file_bytes = size_t{512} << 20U;
  size_t operators = 10'000;
  size_t memory_bytes = size_t{2} << 30U;
};

}  // namespace cameo::infer
