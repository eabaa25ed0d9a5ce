// A model between the reader and the planner.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "kernels/ops/layers/plan.h"

namespace cameo::nn {

// These five only rearrange values. The planner turns them into Copy and Clear layers.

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

// Fills the output from any regular walk over the input, as for a slice or a transposition.
struct Move {
  // Spare floats are not known yet, so distances have two parts.
  struct Distance {
    int pixels = 0;
    int channels = 0;

    Distance operator*(int factor) const { return {pixels * factor, channels * factor}; }
    bool operator==(const Distance&) const = default;
  };
  struct Loop {
    int count;
    Distance from, to;

    bool operator==(const Loop&) const = default;
  };

  // Fills an output of this shape with the same pixels' channels, from `first` on.
  static Move of_channels(Shape to, int first = 0) {
    return {{{to.pixels(), {1, 0}, {1, 0}}, {to.channels, {0, 1}, {0, 1}}}, {0, first}};
  }

  std::vector<Loop> loops;  // At most Copy::kRank, the outermost first.
  Distance start;           // In the input.

  bool operator==(const Move&) const = default;
};

struct Node : Operation<Pad, Reshape, DepthToSpace, Concat, Move> {
  bool rearranges() const { return is<Pad, Reshape, DepthToSpace, Concat, Move>(); }
  bool has_epilogue() const {
    return before != Activation::none || residual != kNoTensor || after != Activation::none;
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

// An input or an output as the model's file describes it.
struct Port {
  std::string name;
  std::vector<int> dimensions;  // -1 for one that is not fixed.
  std::string type = "float32";
  // If there is a scale, code q stands for scale * (q - zero_point), and the graph has that value.
  float scale = 0;
  int64_t zero_point = 0;
};

struct Output : Port {
  int value = kNoTensor;
  std::string meaning;  // If the operator that makes it gives it one.
};

// A recurrent state. No node writes `current`, which is zero in the first run, and afterwards what
// `next` was in the run before. Both have one shape, and a node writes `next`.
struct State {
  int current;
  int next;
  std::string input_name, output_name;  // In the file.
};

// The input's values for black and white, by the file's metadata.
struct StatedRange {
  std::vector<Bounds> channels;  // One for all, one for each, or none if the file does not say.
  bool damaged = false;
};

struct Limits {
  size_t file_bytes = size_t{512} << 20U;
  size_t operators = 10'000;
  size_t memory_bytes = size_t{2} << 30U;  // Of weights and working memory together.
  // The caller turns a detector's rows into boxes itself. A model that would do so in its last
  // operator then ends before it, and has a BoxCoder.
  bool raw_boxes = false;
  // These are for an input whose height and width are open. It gets the first, or if that is empty,
  // the second or the nearest size that the model can take.
  Size input_size{};
  Size preferred_size{256, 256};
};

// How the rows of an SSD stand for boxes. Both have the order y, x, height, width.
struct BoxCoder {
  std::vector<float> anchors;  // Four for each row, as fractions of the input.
  std::array<float, 4> scales{10, 10, 5, 5};
  int classes = 0;  // They are the last of each row of probabilities.
};

// Each value is written once, before any node reads it, and all shapes are consistent.
struct Graph {
  std::string origin;  // The model's file, for messages.
  Limits limits;
  Port input_port;
  std::vector<std::string> operators;  // The name of each Wiring::origin.
  std::vector<Value> values;
  std::vector<Node> nodes;
  int input = kNoTensor;
  std::vector<Output> outputs;
  std::vector<State> states;
  StatedRange stated_range{};
  BoxCoder box_coder{};  // If it has anchors, the outputs are the rows and their probabilities.
  std::vector<std::string> labels;  // Of the classes, if the file names them.
  bool open_size = false;           // The input's height and width come from `limits`.
  bool downsamples = false;  // It works on a reduced picture by itself, so it is fed a large one.
  size_t spent_bytes = 0;    // On weights, while the model was read.

  // Returns the values that must outlast a run: the outputs and the next states.
  std::vector<int> results() const;
  // Returns how often each value is read. Being a result counts too.
  std::vector<int> reader_counts() const;
  // Counts more weights, and throws if they pass the memory limit.
  void spend(size_t floats);

  int add_value(Shape shape) {
    values.push_back({shape, {}});
    return static_cast<int>(values.size()) - 1;
  }
  Shape shape(int value) const { return values[value].shape; }

  // Returns whether it is a convolution that reads just the pixel under each result.
  bool is_pointwise(const Node& node) const;

  // Appends a node, and returns the new value that it writes.
  int add_node(Wiring wiring, Shape shape, decltype(Node::op) op) {
    wiring.output = add_value(shape);
    nodes.push_back({{wiring, std::move(op)}});
    return wiring.output;
  }
};

// Returns text such as "1x256x256x3", with ? for a size that is not fixed.
std::string describe(const std::vector<int>& dimensions);

// Throws the Error for a model that needs more than its limit.
void check_memory_limit(const Graph& graph, size_t bytes, bool may_be_more);

}  // namespace cameo::nn
