// Rewrites grouped, multiplying and transposed convolutions in terms of plain ones.
#include <algorithm>

#include "kernels/nn/array.h"

namespace cameo::nn {
namespace {

// Groups `first` to `first + count` as one convolution, with zeros between them.
Conv merge_groups(Graph& graph, const Conv& grouped, int groups, int first, int count) {
  const size_t outputs = grouped.bias.size() / groups;
  const size_t rows = outputs * grouped.window.taps();
  const size_t inputs = grouped.weights.size() / groups / rows;
  graph.spend(rows * inputs * count * (count - 1));
  const float* bias = &grouped.bias[first * outputs];
  Conv conv{grouped.window, std::vector<float>(rows * count * inputs * count),
            std::vector<float>(bias, bias + count * outputs)};
  for (size_t row = 0; row < rows * count; ++row) {
    std::copy_n(&grouped.weights[(first * rows + row) * inputs], inputs,
                &conv.weights[(row * count + row / rows) * inputs]);
  }
  return conv;
}

}  // namespace

Operand Builder::convolve(const Operand& from, Conv conv, int groups, Size to,
                          const Finish& finish) const {
  const auto run = [&](const Operand& input, Conv part) {
    const Dimensions result{to.height, to.width, static_cast<int>(part.bias.size())};
    return finish(add({input.value}, result, std::move(part)));
  };
  if (from.shape().channels == 1 && conv.bias.size() == 1) {
    // This kind of layer copies no windows.
    return finish(convolve(from, Depthwise{conv.window, std::move(conv.weights), conv.bias}, to));
  }
  if (groups == 1) return run(from, std::move(conv));

  // Narrow groups are merged, since a layer of few channels leaves most of a vector empty.
  constexpr int kWideEnough = 16;
  const Shape shape = from.shape();
  const auto channels = static_cast<int>(conv.bias.size());
  const int merged = divide_up(kWideEnough, channels / groups);
  const int inputs = shape.channels / groups;
  Concat joined{2, {}};
  for (int first = 0; first < groups; first += merged) {
    const int count = std::min(merged, groups - first);
    const Operand part = Array(graph, from).sliced(2, first * inputs, count * inputs).stored();
    joined.parts.push_back(run(part, merge_groups(graph, conv, groups, first, count)).value);
  }
  const Dimensions whole{to.height, to.width, channels};
  return joined.parts.size() > 1 ? add({}, whole, joined) : Operand{joined.parts[0], whole};
}

Operand Builder::convolve(Operand from, Depthwise conv, Size to) const {
  const Shape shape = from.shape();
  const auto channels = static_cast<int>(conv.bias.size());
  if (const int copies = channels / shape.channels; copies > 1) {
    from = move(from, {shape.height, shape.width, channels},
                {{{shape.pixels(), {1, 0}, {1, 0}},
                  {copies, {}, {0, 1}},
                  {shape.channels, {0, 1}, {0, copies}}}});
  }
  return add({from.value}, {to.height, to.width, channels}, std::move(conv));
}

// Each place within a block of stride by stride output pixels has a small convolution of its own.
// They run as one, whose channels are then spread over the block.
Operand Builder::convolve_transposed(const Operand& from, const Conv& conv, Size to,
                                     const Finish& finish) const {
  const Window& window = conv.window;
  const int inputs = from.shape().channels;
  const auto outputs = static_cast<int>(conv.bias.size());
  const Size stride{window.stride_x, window.stride_y};
  const Size taps{divide_up(window.width, stride.width), divide_up(window.height, stride.height)};
  const int channels = product_of(std::array{stride.height, stride.width, outputs});
  const size_t count = product_of(std::array{channels, taps.height, taps.width, inputs});
  graph.spend(count - conv.weights.size());

  Conv op{{taps.height, taps.width, 1, 1, taps.height - 1, taps.width - 1},
          std::vector<float>(count),
          std::vector<float>(channels)};
  for (int channel = 0; channel < channels; ++channel)
    op.bias[channel] = conv.bias[channel % outputs];
  const float* weights = conv.weights.data();
  for (int channel = 0; channel < outputs; ++channel) {
    for (int row = 0; row < window.height; ++row) {
      for (int column = 0; column < window.width; ++column, weights += inputs) {
        const int place = row % stride.height * stride.width + column % stride.width;
        const int tap =
            op.window.taps() - 1 - row / stride.height * taps.width - column / stride.width;
        const size_t line = size_t{1} * (place * outputs + channel) * op.window.taps() + tap;
        std::copy_n(weights, inputs, &op.weights[line * inputs]);
      }
    }
  }

  const int rows = divide_up(to.height + window.top, stride.height);
  const int columns = divide_up(to.width + window.left, stride.width);
  const Operand blocks = finish(add({from.value}, {rows, columns, channels}, std::move(op)));
  const Dimensions spread{rows * stride.height, columns * stride.width, outputs};
  const Move walk{{{rows, {columns, 0}, {stride.height * spread[1], 0}},
                   {stride.height, {0, stride.width * outputs}, {spread[1], 0}},
                   {columns, {1, 0}, {stride.width, 0}},
                   {stride.width, {0, outputs}, {1, 0}},
                   {outputs, {0, 1}, {0, 1}}}};
  const Operand large = stride.width == stride.height
                            ? add({blocks.value}, spread, DepthToSpace{stride.width})
                            : move(blocks, spread, walk);
  return Array(graph, large)
      .sliced(0, window.top, to.height)
      .sliced(1, window.left, to.width)
      .stored();
}

}  // namespace cameo::nn
