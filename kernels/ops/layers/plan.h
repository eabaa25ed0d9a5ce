// A network as the back ends see it: layers over tensors at fixed places in one arena.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "kernels/core/geometry.h"

namespace cameo {

// How a tensor's values are stored. Arithmetic is in 32 bits with each of them.
enum class ElementType {
  f32,
  f16,
  rounded,  // Floats with the values that f16 would hold, for an output that layers also read.
};

// How a layer runs together with the only reader of its result. nn/fusion.cpp says when each
// applies. The order is shared with vulkan/tensor.glsl.
enum class Fusion {
  none,
  pair,     // A 1x1 convolution of few pixels makes its own input, in shared memory.
  resize,   // The reader's epilogue interpolates its residual.
  scatter,  // The layer stores its result where the Copy that reads it would put it.
  rows,     // Line buffering: the reader has a few rows made whenever it needs them.
};

// Values by row, column and channel. `pitch` floats lie between pixels. It is the channel count
// rounded up to a quad, unless only Copy touches the tensor. The spare floats are always finite.
struct Tensor : Shape {
  int pitch = 0;
  size_t offset = 0;  // In bytes, within the arena.
  ElementType type = ElementType::f32;
  Fusion fusion = Fusion::none;  // Of the layer that writes it.
  bool stored = true;  // A fused tensor has no place in the arena, unless it is an output.

  bool line_buffered() const { return fusion == Fusion::rows; }
  size_t floats() const { return static_cast<size_t>(pixels()) * pitch; }
  size_t bytes() const { return floats() * (type == ElementType::f16 ? 2 : sizeof(float)); }
};

// The order is shared with vulkan/tensor.glsl.
enum class Activation { none, relu, relu6, clip, hard_swish, leaky_relu, swish, logistic };

inline bool is_clamp(Activation activation) { return activation <= Activation::clip; }

// The limits of Activation::clip. Both are finite. The first is also the slope of a leaky_relu.
struct Bounds {
  float low = 0;
  float high = 0;

  bool operator==(const Bounds&) const = default;
};

double activate(Activation activation, Bounds bounds, double x);

// Output pixel (y, x) reads from input pixel (y * stride_y - top, x * stride_x - left) on.
struct Window {
  int height = 1;
  int width = 1;
  int stride_y = 1;
  int stride_x = 1;
  int top = 0;
  int left = 0;
  int dilation_y = 1;  // Between the pixels that it reads. Always 1 in a Pool.
  int dilation_x = 1;

  int taps() const { return height * width; }
  int span_y() const { return (height - 1) * dilation_y + 1; }
  int span_x() const { return (width - 1) * dilation_x + 1; }
  bool operator==(const Window&) const = default;
};

// Convolution with zeros beyond the edges. The operand, if any, scales each input channel first.
struct Conv {
  Window window;
  std::vector<float> weights;  // By output channel, row, column, input channel.
  std::vector<float> bias;
};

// Convolution of each channel by itself, with zeros beyond the edges.
struct Depthwise {
  Window window;
  std::vector<float> weights;  // By row, column, channel.
  std::vector<float> bias;
};

// The input, times the operand if there is one. Here alone, operand and residual may be one pixel
// that applies to all.
struct Elementwise {};

// The largest or the mean value of the part of the window that lies inside the input.
struct Pool {
  Window window;
  bool maximum = false;
};

// The mean over all pixels of the input, plus that of any operand, of any size. No epilogue.
struct Mean {};

// Bilinear interpolation, or the sample at or before each position.
struct Resize {
  Axis x;
  Axis y;
  bool nearest = false;

  Tap tap(const Axis& axis, int index) const {
    const Tap around = axis.tap(index);
    return nearest ? Tap{around.first, around.first, 0} : around;
  }
};

// A function of each value, and of the operand's, which may be one pixel. No epilogue.
struct Map {
  // The order is shared with vulkan/map.comp.
  enum class Function {
    tanh,
    prelu,     // A negative value is multiplied by the operand.
    divide,    // By the operand.
    truncate,  // Towards zero.
    floor,
    round,  // A half goes to the even neighbour.
    floor_divide,
    absolute,
    sqrt,
    exp,  // Of at most kLargestExponent, so that it is finite.
    log,  // Of at least the smallest normal float, for the same reason.
    erf,
    maximum,
    minimum,
    greater,  // 1 where the value is above the operand, and else 0.
  };
  static constexpr float kLargestExponent = 88;

  Function function;

  double of(double value, double operand) const;
};

// Over the channels of each pixel. No epilogue.
struct Softmax {};

// The first channel that has a pixel's largest value, as the output's one channel. No epilogue.
struct ArgMax {};

// Each row of the input is a matrix, with a line for each pixel. It is multiplied by the same row
// of the operand. No epilogue.
struct MatMul {};

// Takes the input's pixel whose number the operand's one channel holds. A negative number counts
// from the end, and one out of range takes the nearest pixel. No epilogue.
struct Gather {
  static int pixel(float number, int pixels);
};

// Moves floats between two strided views, outermost dimension first. No epilogue.
struct Copy {
  static constexpr int kRank = 5;
  static constexpr int kRows = 2;  // The dimension of the rows, if it places() a tensor.

  // Returns whether it takes all of a tensor by row, column and channel, as a concatenation does.
  bool places(const Tensor& from) const;

  std::array<int, kRank> extent;
  std::array<int, kRank> from_stride;
  std::array<int, kRank> to_stride;
  int to_offset = 0;
  int from_offset = 0;
};

// A Copy as its source sees it. All distances are floats of the target.
struct Scatter {
  static constexpr int kNowhere = -1;

  // Returns nothing unless the copy treats all pixels alike, and takes no value twice.
  static std::optional<Scatter> of(const Copy& copy, const Tensor& from);

  int row_step = 0;
  int column_step = 0;
  std::vector<int> places;  // Of each float of the first pixel.
};

// Clears the output, spare floats included. No input and no epilogue.
struct Clear {};

inline constexpr int kNoTensor = -1;

// A layer's tensors, as indices, and its epilogue: output = after(before(result) + residual).
struct Wiring {
  int input = kNoTensor;
  int operand = kNoTensor;
  int residual = kNoTensor;
  int output = kNoTensor;
  Activation before = Activation::none;
  Activation after = Activation::none;  // Always a clamp.
  Bounds before_bounds;
  Bounds after_bounds;
  int origin = -1;  // The model's operator that it comes from, if any.

  std::array<int, 3> reads() const { return {input, operand, residual}; }
};

// A Wiring with one of these operations. A graph's nodes and a plan's layers are both such.
template <class... Ops>
struct Operation : Wiring {
  std::variant<Conv, Depthwise, Elementwise, Pool, Mean, Resize, Map, Softmax, ArgMax, MatMul,
               Gather, Ops...>
      op;

  template <class... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(op) || ...);
  }
  bool takes_epilogue() const { return is<Conv, Depthwise, Elementwise, Pool, Resize>(); }
};

using Layer = Operation<Copy, Clear>;

// What a back end can do with a plan.
struct PlanOptions {
  std::vector<Fusion> fusions;
  bool half_precision = false;  // It stores inner tensors as f16.
  // A smaller tensor stays in the cache anyway.
  size_t least_line_buffered_bytes = size_t{128} << 10U;
};

// No layer's output overlaps a tensor that it reads, even through fused layers.
struct Plan {
  struct Constant {
    int tensor;
    std::vector<float> values;  // Without spare floats.
  };

  std::vector<Tensor> tensors;
  std::vector<Layer> layers;
  size_t arena_bytes = 0;

  // These are the only tensors that anybody outside a run may touch.
  std::vector<int> inputs;   // No layer overwrites them.
  std::vector<int> outputs;  // They hold until the next run. Those of a graph have no spare floats.
  std::vector<int> states;   // The last layers write them, for the next run to read.
  std::vector<Constant> constants;

  // Returns 0 unless the layer is a convolution or a MatMul.
  uint64_t multiply_adds(const Layer& layer) const;
  // Weights and biases, with output channels in quads, and on request input channels too.
  size_t weight_bytes(const Layer& layer, bool input_quads) const;
  size_t weight_bytes(bool input_quads) const;
};

// Returns a name such as "conv".
const char* kind_of(const Layer& layer);

}  // namespace cameo
