// Adds operators to a Graph in terms of tensors of any rank. It knows no file format: a reader only
// decodes its file, and calls this. A function throws a Refusal if its arguments do not fit.
#pragma once

#include <functional>
#include <span>

#include "kernels/core/error.h"
#include "kernels/nn/graph.h"

namespace cameo::nn {

// What is wrong with a model. The reader adds the file's name, and a cure unless there is one.
class Refusal : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Refusal(const Parts&... parts) : std::runtime_error(text(parts...)) {}

  Refusal cured_by(const char* advice) && {
    cure = advice;
    return *this;
  }

  const char* cure = nullptr;
};

inline void expect(bool holds, const char* problem = "its shapes do not agree") {
  if (!holds) throw Refusal(problem);
}

// A tensor's sizes, the outermost first. Each is at least 1.
using Dimensions = std::vector<int>;

// Throws if the product is too large for a tensor.
int product_of(std::span<const int> sizes);
// The last two dimensions are the columns and the channels, and all others count as rows.
Shape shape_of(const Dimensions& dimensions);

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

class Builder {
 public:
  explicit Builder(Graph& target) : graph(target) {}

  Graph& graph;

  Operand add(const Wiring& wiring, const Dimensions& dimensions, decltype(Node::op) kind) const;
  // Returns one pixel, which has this value in each channel.
  int uniform(float value, int channels) const;
  Operand activate(const Operand& from, Activation activation, Bounds bounds = {}) const;
  Operand reshape(const Operand& from, const Dimensions& to) const;
  Operand move(const Operand& from, const Dimensions& to, Move walk) const;
  // Takes `to` elements along each axis, from `begin` on.
  Operand slice(const Operand& from, const Dimensions& to, const std::vector<int>& begin,
                const std::vector<int>& steps = {}) const;
  Operand transpose(const Operand& from, const std::vector<int>& order) const;
  // Repeats each dimension of size 1.
  Operand broadcast(const Operand& from, const Dimensions& to) const;

  // Convolutions take and give rows, columns and channels. They may become several layers, and
  // apply `finish` where its activations can be fused.
  using Finish = std::function<Operand(const Operand&)>;
  Operand convolve(const Operand& from, Conv conv, int groups, Size to, const Finish& finish) const;
  // The output may have several channels for each one of the input.
  Operand convolve(Operand from, Depthwise conv, Size to) const;
  // `conv` is the convolution from the output back to the input, but with the weights by channel of
  // the output, row, column and channel of the input, and with the output's biases.
  Operand convolve_transposed(const Operand& from, const Conv& conv, Size to,
                              const Finish& finish) const;
};

// Two operands under NumPy's rules for broadcasting.
class Broadcast {
 public:
  Broadcast(const Builder& builder, const Operand& first, const Operand& second);

  // Returns 1 if only the second has the result's shape, and otherwise 0.
  unsigned larger() const {
    return given_[0].shape() != shape_of(result_) && given_[1].shape() == shape_of(result_) ? 1 : 0;
  }
  Operand full(unsigned position) const { return builder_.broadcast(given_[position], result_); }
  // Leaves a single pixel as it is, because layers repeat one by themselves.
  int full_or_pixel(unsigned position) const;

 private:
  const Builder& builder_;
  std::array<Operand, 2> given_;
  Dimensions result_;
};

}  // namespace cameo::nn
