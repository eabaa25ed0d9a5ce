// Reads each TFLite operator and runs it on the reference, against results worked out by hand.
#include <cmath>

#include "kernels/infer/tflite_reader.h"
#include "tests/kernels/infer/graphs.h"
#include "tests/kernels/infer/model_file.h"
#include "tests/support/checks.h"

namespace cameo::test {
namespace {

using Floats = std::vector<float>;

constexpr int8_t kSame = ModelFile::Options::kSame;
constexpr int8_t kRelu = 1;
constexpr int8_t kRelu6 = 3;

testing::AssertionResult maps(const ModelFile& model, const Floats& input, const Floats& output) {
  const infer::Graph graph = infer::parse_model(model.bytes(), "built.tflite");
  return agree(evaluate(graph, input), output, {0, 2 * kEpsilon});
}

// A model of one operator.
ModelFile single(Op code, const std::vector<int>& from, const std::vector<int>& to,
                 const ModelFile::Options& options = {}) {
  ModelFile model(from);
  model.add(code, {0}, to, options);
  return model;
}

TEST(Operators, SamePaddingPutsTheOddPixelLast) {
  ModelFile model({1, 2, 2, 1});
  model.add(Op::conv, {0, model.constant({1, 2, 2, 1}, {1, 10, 100, 1000})}, {1, 2, 2, 1},
            {.padding = kSame});
  EXPECT_TRUE(maps(model, counting(4), {4321, 402, 43, 4}));
}

TEST(Operators, ConvMixesChannelsAndAddsBiasBeforeItsActivation) {
  ModelFile model({1, 1, 3, 2});
  const int weights = model.constant({2, 1, 1, 2}, {1, 0.5F, -1, 0});
  model.add(Op::conv, {0, weights, model.constant({2}, {0.25F, 3})}, {1, 1, 2, 2},
            {.stride_x = 2, .activation = kRelu6});
  EXPECT_TRUE(maps(model, counting(6), {2.25F, 2, 6, 0}));
}

TEST(Operators, DepthwiseKeepsChannelsApart) {
  ModelFile model({1, 3, 1, 2});
  model.add(Op::depthwise, {0, model.constant({1, 3, 1, 2}, {1, -1, 10, -10, 100, -100}), -1},
            {1, 2, 1, 2}, {.padding = kSame, .stride_y = 2});
  EXPECT_TRUE(maps(model, counting(6), {310, -420, 53, -64}));
}

TEST(Operators, TransposedConvMakesABlockOfEachPixel) {
  ModelFile model({1, 1, 2, 1});
  model.add(Op::custom,
            {0, model.constant({2, 2, 2, 1}, counting(8)), model.constant({2}, {0, 100})},
            {1, 2, 4, 2}, {.stride_x = 2, .stride_y = 2});
  EXPECT_TRUE(
      maps(model, {1, 10}, {1, 105, 2, 106, 10, 150, 20, 160, 3, 107, 4, 108, 30, 170, 40, 180}));
}

TEST(Operators, Activations) {
  const Floats input{-4, -1.5F, 0, 1.5F, 7};
  EXPECT_TRUE(maps(single(Op::relu, {5}, {5}), input, {0, 0, 0, 1.5F, 7}));
  EXPECT_TRUE(maps(single(Op::relu6, {5}, {5}), input, {0, 0, 0, 1.5F, 6}));
  EXPECT_TRUE(maps(single(Op::hard_swish, {5}, {5}), input, {0, -0.375F, 0, 1.125F, 7}));
  EXPECT_TRUE(
      maps(single(Op::logistic, {4}, {4}), {-1000, 0, std::log(3.0F), 1000}, {0, 0.5F, 0.75F, 1}));
}

TEST(Operators, AddAndMultiplyBroadcastEitherArgument) {
  const std::vector shape{1, 1, 2, 2};
  ModelFile model(shape);
  const int channels = model.constant({2}, {-2, 10});
  const int scalar = model.constant({}, {3});
  model.add(Op::add, {channels, 0}, shape, {.activation = kRelu});
  EXPECT_TRUE(maps(model, counting(4), {0, 12, 1, 14}));
  model.add(Op::multiply, {0, channels}, shape, {.activation = kRelu6});
  EXPECT_TRUE(maps(model, counting(4), {0, 6, 0, 6}));
  model.add(Op::multiply, {scalar, 0}, shape);
  EXPECT_TRUE(maps(model, counting(4), {3, 6, 9, 12}));
  model.add(Op::multiply, {0, 0}, shape, {.present = false});
  EXPECT_TRUE(maps(model, counting(4), {1, 4, 9, 16}));
}

TEST(Operators, PoolsIgnoreTheirPadding) {
  const ModelFile::Options options{.padding = kSame, .stride_x = 2, .stride_y = 2, .window = 2};
  const Floats input{-1, -2, -3, -4, -5, -6};
  EXPECT_TRUE(
      maps(single(Op::average_pool, {1, 2, 3, 1}, {1, 1, 2, 1}, options), input, {-3, -4.5F}));
  EXPECT_TRUE(maps(single(Op::max_pool, {1, 2, 3, 1}, {1, 1, 2, 1}, options), input, {-1, -3}));
}

TEST(Operators, APoolWithOneResultNeedNotCoverTheInput) {
  const ModelFile::Options options{.stride_x = 2, .stride_y = 2, .window = 2};
  EXPECT_TRUE(
      maps(single(Op::average_pool, {1, 2, 2, 1}, {1, 1, 1, 1}, options), counting(4), {2.5F}));
  EXPECT_TRUE(
      maps(single(Op::average_pool, {1, 3, 3, 1}, {1, 1, 1, 1}, options), counting(9), {3}));
}

TEST(Operators, Mean) {
  ModelFile model({1, 2, 2, 2});
  model.add(Op::mean, {0, model.integers({-2, 1})}, {1, 2});
  EXPECT_TRUE(maps(model, counting(8), {4, 5}));
}

TEST(Operators, ResizeHasThreeAlignments) {
  const auto resize = [](const ModelFile::Options& options) {
    ModelFile model({1, 1, 2, 1});
    model.add(Op::resize, {0, model.integers({1, 4})}, {1, 1, 4, 1}, options);
    return model;
  };
  EXPECT_TRUE(maps(resize({.half_pixel_centres = true}), {0, 12}, {0, 3, 9, 12}));
  EXPECT_TRUE(maps(resize({.align_corners = true}), {0, 12}, {0, 4, 8, 12}));
  EXPECT_TRUE(maps(resize({}), {0, 12}, {0, 6, 12, 12}));
}

TEST(Operators, RearrangementsCountAxesFromTheEnd) {
  ModelFile model({1, 2, 2});
  model.add(Op::concat, {0, 0}, {1, 2, 4}, {.axis = -1});
  EXPECT_TRUE(maps(model, counting(4), {1, 2, 1, 2, 3, 4, 3, 4}));
  model.add(Op::concat, {0, 0}, {1, 4, 2}, {.axis = 1});
  EXPECT_TRUE(maps(model, counting(4), {1, 2, 3, 4, 1, 2, 3, 4}));
  model.add(Op::pad, {0, model.integers({0, 0, 1, 0, 0, 1})}, {1, 3, 3});
  EXPECT_TRUE(maps(model, counting(4), {0, 0, 0, 1, 2, 0, 3, 4, 0}));
  const int flat = model.add(Op::reshape, {0}, {1, 1, 1, 4});
  model.add(Op::depth_to_space, {flat}, {1, 2, 2, 1}, {.window = 2});
  EXPECT_TRUE(maps(model, counting(4), counting(4)));
}

TEST(Operators, DequantizeWidensEveryKindOfHalf) {
  ModelFile model({5});
  const int halves =
      model.constant<uint16_t>({5}, {0x3c00, 0xc100, 0x7bff, 0x0001, 0x8000}, Type::float16);
  model.add(Op::add, {0, model.add(Op::dequantize, {halves}, {5})}, {5});
  EXPECT_TRUE(maps(model, Floats(5), {1, -2.5F, 65504, 0x1p-24F, 0}));
}

TEST(Operators, DensifyExpandsRowsWithIndicesOfAnyWidth) {
  for (const int index_bytes : {1, 2, 4}) {
    ModelFile model({3, 3});
    const int sparse = model.constant({3, 3}, {7, 8, 9});
    model.tensors[sparse].sparse = {{0, 2, 2, 3}, {0, 2, 1}, index_bytes};
    model.add(Op::add, {0, model.add(Op::densify, {sparse}, {3, 3})}, {3, 3});
    EXPECT_TRUE(maps(model, Floats(9), {7, 0, 8, 0, 0, 0, 0, 9, 0})) << index_bytes;
  }
}

}  // namespace
}  // namespace cameo::test
