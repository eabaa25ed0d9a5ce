// Holds every kind of layer to the reference.
#include <algorithm>
#include <numeric>

#include "tests/kernels/ops/layers/layer_case.h"

namespace cameo::test {
namespace {

// Half of the counts lie next to a multiple of some vector's length.
int random_channels(Random& random) {
  if (random.one_in(2)) return random.integer(1, 70);
  return random.pick({4, 8, 16, 32, 48, 64}) + random.integer(-1, 1);
}

Shape random_shape(Random& random) {
  return {random.integer(1, 9), random.integer(1, 20), random_channels(random)};
}

struct Padded {
  Window window;
  Size after;
};

// Folded padding may be wider than the kernel, so that some windows miss the input. `excess` is
// how far the padding may exceed the kernel's side less one.
Padded random_window(Random& random, int excess) {
  const int side = random.pick({1, 2, 3, 3, 3, 5, 5});
  const int stride = random.pick({1, 1, 2});
  Window window{side, side, stride, stride};
  if (random.one_in(4)) {
    window = {random.integer(1, 7), random.integer(1, 7), random.integer(1, 4),
              random.integer(1, 4)};
  }
  const bool same = random.one_in(2);
  const auto padding = [&](int kernel, int odd) {
    return same ? (kernel - 1 + odd) / 2 : random.integer(0, kernel - 1 + excess);
  };
  window.top = padding(window.height, 0);
  window.left = padding(window.width, 0);
  return {window, {padding(window.width, 1), padding(window.height, 1)}};
}

Axis random_axis(Random& random, int from, int to) {
  if (random.one_in(4)) return {from, 0, to, from};
  if (random.one_in(4) && to > 1) return {from - 1, 0, to - 1, from};
  return Axis::stretch(from, to);
}

// Lays the extents out in a random order, with gaps. Returns the floats that they span.
int random_strides(Random& random, const std::array<int, Copy::kRank>& extent,
                   std::array<int, Copy::kRank>& strides) {
  std::array<int, Copy::kRank> order{};
  std::iota(order.rbegin(), order.rend(), 0);
  std::swap(order[random.integer(0, Copy::kRank - 1)], order[random.integer(0, Copy::kRank - 1)]);
  int span = 1;
  for (const int axis : order) {
    strides[axis] = span + random.pick({0, 0, 0, 1, 3});
    span += strides[axis] * (extent[axis] - 1);
  }
  return span;
}

class Layers : public LayerTest {
 protected:
  uint32_t binding_bytes() const override { return 1U << 20U; }
};

TEST_P(Layers, PointwiseConv) {
  for_each_seed(40, [&](int seed) {
    LayerCase test(seed);
    const Shape input = random_shape(test.random);
    test.set_conv(input, random_channels(test.random), {});
    if (test.random.one_in(3)) test.layer.operand = test.add_input({1, 1, input.channels});
    test.set_epilogue(seed);
    verify(test);
  });
}

TEST_P(Layers, Conv) {
  for_each_seed(60, [&](int seed) {
    LayerCase test(seed);
    Shape input = random_shape(test.random);
    if (test.random.one_in(3)) input.channels = 3;
    const Padded padded = random_window(test.random, 2);
    test.set_conv(input, test.random.integer(1, 40), padded.window, padded.after);
    if (test.random.one_in(4)) test.layer.operand = test.add_input({1, 1, input.channels});
    test.set_epilogue(seed);
    verify(test);
  });
}

// The CPU reads these from padded rows, and gives few channels several lanes each.
TEST_P(Layers, ConvOfAWidePicture) {
  for_each_seed(10, [&](int seed) {
    LayerCase test(seed);
    const Shape input{test.random.integer(1, 4), test.random.integer(64, 140),
                      test.random.integer(1, 9)};
    Padded padded = random_window(test.random, 2);
    padded.window.dilation_y = padded.window.dilation_x = test.random.pick({1, 1, 2});
    test.set_conv(input, test.random.pick({1, 3, 6, 8, 17}), padded.window, padded.after);
    if (seed % 3 == 0) test.layer.operand = test.add_input({1, 1, input.channels});
    test.set_epilogue(seed);
    verify(test);
  });
}

// The CPU reads the inside of a picture where it lies, and has a kernel for a mask's one channel.
TEST_P(Layers, ConvOfTheInsideOfAPicture) {
  for_each_seed(12, [&](int seed) {
    LayerCase test(seed);
    const Shape input{test.random.integer(4, 6), test.random.integer(66, 90),
                      test.random.pick({3, 8, 12, 16})};
    const int stride = test.random.pick({1, 2});
    const Window window = seed % 4 == 3 ? Window{} : Window{3, 3, stride, stride, 1, seed % 3};
    test.set_conv(input, seed % 2 == 1 ? 1 : test.random.pick({8, 16, 24}), window, {seed % 2, 1});
    test.set_epilogue(seed);
    verify(test);
  });
}

// The CPU takes two of three colours as a pair, and the last channels may overlap those before.
TEST_P(Layers, ConvOfFewInputsToAnyNumberOfChannels) {
  for_each_seed(18, [&](int seed) {
    LayerCase test(seed);
    const Shape input{3, test.random.pick({9, 70}), 1 + seed % 3};
    test.set_conv(input, std::array{8, 12, 16, 24, 28, 58}[seed / 3 % 6], {3, 3, 2, 2, 1, 1},
                  {1, 1});
    if (test.random.one_in(4)) test.layer.operand = test.add_input({1, 1, input.channels});
    test.set_epilogue(seed);
    verify(test);
  });
}

// The CPU skips the zeros. Channels differ in how many they have, and some have nothing else.
TEST_P(Layers, SparseConv) {
  for_each_seed(8, [&](int seed) {
    LayerCase test(seed);
    const Shape input{test.random.integer(5, 9), test.random.integer(7, 11),
                      test.random.pick({45, 98, 200, 390})};
    test.set_conv(input, test.random.integer(38, 50), {});
    std::vector<float>& weights = std::get<Conv>(test.layer.op).weights;
    for (size_t i = 0; i < weights.size(); ++i) {
      const int channel = static_cast<int>(i) / input.channels;
      if (channel % 7 == 0 || !test.random.one_in(3 + channel % 5)) weights[i] = 0;
    }
    test.set_epilogue(seed);
    verify(test);
  });
}

TEST_P(Layers, Depthwise) {
  for_each_seed(60, [&](int seed) {
    LayerCase test(seed);
    const Shape input = random_shape(test.random);
    const Padded padded = random_window(test.random, 2);
    test.set_depthwise(input, padded.window, padded.after);
    test.set_epilogue(seed);
    verify(test);
  });
}

// The CPU has kernels for these, which take many rows at once and pass the edges in their own ways.
TEST_P(Layers, DepthwiseOfThreeOrFive) {
  for_each_seed(32, [&](int seed) {
    LayerCase test(seed);
    Random& random = test.random;
    const Shape input{random.pick({1, 3, 19}), random.pick({1, 5, 7, 14, 16, 33}),
                      random.pick({3, 8, 28})};
    const int side = seed % 2 == 0 ? 3 : 5;
    const int stride = 1 + seed / 2 % 2;
    const int dilation = seed % 8 < 4 ? 1 : random.pick({2, 4});
    const int half = side / 2 * dilation;
    test.set_depthwise(
        input,
        {side, side, stride, stride, half, half + random.pick({0, 0, 7}), dilation, dilation},
        {half + random.pick({0, 0, 6}), half});
    test.set_epilogue(seed / 4);
    verify(test);
  });
}

// The CPU puts two such pixels into one vector.
TEST_P(Layers, DepthwiseOfFewChannels) {
  for_each_seed(12, [&](int seed) {
    LayerCase test(seed);
    const Shape input{3, test.random.pick({2, 17, 18, 70}), seed % 2 == 0 ? 3 : 8};
    test.set_depthwise(input, {3, 3, 1, 1, 1, 1}, {1, 1});
    test.set_epilogue(seed);
    verify(test);
  });
}

TEST_P(Layers, DilatedWindows) {
  for_each_seed(16, [&](int seed) {
    LayerCase test(seed);
    const Shape input = random_shape(test.random);
    Padded padded = random_window(test.random, 6);
    padded.window.dilation_y = test.random.integer(1, 4);
    padded.window.dilation_x = test.random.pick({1, 2, 5});
    if (seed % 2 == 0) {
      test.set_conv(input, test.random.integer(1, 20), padded.window, padded.after);
    } else {
      test.set_depthwise(input, padded.window, padded.after);
    }
    verify(test);
  });
}

TEST_P(Layers, Map) {
  for_each_seed(16, [&](int seed) {
    LayerCase test(seed);
    const Shape shape = random_shape(test.random);
    const auto function = static_cast<Map::Function>(seed % 4);
    test.layer.op = Map{function};
    test.layer.input = test.add_input(shape);
    if (function == Map::Function::prelu || function == Map::Function::divide) {
      test.layer.operand = test.add_input(seed / 4 % 2 == 0 ? shape : Shape{1, 1, shape.channels});
      test.keep_from_zero(test.layer.operand);
    }
    test.set_output(shape);
    verify(test);
  });
}

TEST_P(Layers, SoftmaxAndArgMax) {
  for_each_seed(16, [&](int seed) {
    LayerCase test(seed);
    Shape shape = seed < 2 ? Shape{1, 1, 1001} : random_shape(test.random);
    test.layer.op = Softmax{};
    test.layer.input = test.add_input(shape);
    if (seed % 2 == 1) {
      test.layer.op = ArgMax{};
      shape.channels = 1;
    }
    test.set_output(shape);
    verify(test);
  });
}

TEST_P(Layers, Elementwise) {
  for_each_seed(60, [&](int seed) {
    LayerCase test(seed);
    const Shape shape = random_shape(test.random);
    const Shape pixel{1, 1, shape.channels};
    test.layer.op = Elementwise{};
    test.layer.input = test.add_input(shape);
    test.set_output(shape);
    if (seed % 3 != 0) test.layer.operand = test.add_input(seed % 3 == 1 ? shape : pixel);
    test.set_epilogue(seed);
    if (test.layer.residual != kNoTensor && test.random.one_in(3)) {
      test.layer.residual = test.add_input(pixel);
    }
    verify(test);
  });
}

TEST_P(Layers, Pool) {
  for_each_seed(40, [&](int seed) {
    LayerCase test(seed);
    const Shape input = random_shape(test.random);
    const Padded padded = random_window(test.random, 0);
    test.set_pool(input, {padded.window, test.random.one_in(2)}, padded.after);
    test.set_epilogue(seed);
    verify(test);
  });
}

TEST_P(Layers, Mean) {
  for_each_seed(20, [&](int seed) {
    LayerCase test(seed);
    const Shape shape = random_shape(test.random);
    test.layer.op = Mean{};
    test.layer.input = test.add_input(shape);
    if (seed % 2 == 1)
      test.layer.operand = test.add_input({test.random.integer(1, 9), 7, shape.channels});
    test.set_output({1, 1, shape.channels});
    verify(test);
  });
}

TEST_P(Layers, Resize) {
  for_each_seed(40, [&](int seed) {
    LayerCase test(seed);
    Shape from = random_shape(test.random);
    Shape to = random_shape(test.random);
    if (test.random.one_in(3)) {
      from = {divide_up(from.height, 2), divide_up(from.width, 2), from.channels};
      to = {2 * from.height, 2 * from.width};
    }
    to.channels = from.channels;
    test.layer.op = Resize{random_axis(test.random, from.width, to.width),
                           random_axis(test.random, from.height, to.height), seed % 5 == 4};
    test.layer.input = test.add_input(from);
    test.set_output(to);
    test.set_epilogue(seed);
    verify(test);
  });
}

TEST_P(Layers, Copy) {
  for_each_seed(30, [&](int seed) {
    LayerCase test(seed);
    Copy copy{};
    for (int& extent : copy.extent) extent = test.random.integer(1, 3);
    copy.extent.back() = test.random.integer(1, 20);
    const int from = random_strides(test.random, copy.extent, copy.from_stride);
    const int to = random_strides(test.random, copy.extent, copy.to_stride);
    copy.to_offset = test.random.integer(0, 9);
    copy.from_offset = test.random.integer(0, 9);
    test.layer.op = copy;
    test.layer.input = test.add_input({1, copy.from_offset + from, 1}, true);
    test.set_output({1, copy.to_offset + to, 1}, true);
    verify(test);
  });
}

TEST_P(Layers, CopyThatInterleavesPlanes) {
  constexpr int kPixels = 37;
  for (const auto& [planes, pitch] : {std::pair(2, 2), std::pair(3, 4)}) {
    LayerCase test(planes);
    test.layer.op = Copy{{1, 1, 1, kPixels, planes}, {0, 0, 0, 1, kPixels}, {0, 0, 0, pitch, 1}};
    test.layer.input = test.add_input({1, planes * kPixels, 1}, true);
    test.set_output({1, pitch * kPixels, 1}, true);
    verify(test);
  }
}

TEST_P(Layers, Clear) {
  for_each_seed(10, [&](int seed) {
    LayerCase test(seed);
    test.layer.op = Clear{};
    test.set_output(random_shape(test.random), seed % 2 == 1);
    verify(test);
  });
}

CAMEO_RUN_ON(Layers, fast_variants());

}  // namespace
}  // namespace cameo::test
