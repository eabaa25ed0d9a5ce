// Reads each TFLite operator and runs it on each executor, against results worked out by hand.
#include <cmath>

#include "kernels/nn/model.h"
#include "kernels/nn/passes.h"
#include "tests/kernels/nn/graphs.h"
#include "tests/kernels/nn/model_file.h"
#include "tests/support/checks.h"
#include "tests/support/variants.h"

namespace cameo::test {
namespace {

using Floats = std::vector<float>;

constexpr int8_t kSame = ModelFile::Options::kSame;
constexpr int8_t kRelu = 1;
constexpr int8_t kRelu6 = 3;

class Operators : public BackendTest {
 protected:
  testing::AssertionResult maps(const ModelFile& model, const Floats& input, const Floats& output) {
    nn::Graph graph = nn::parse_model(model.bytes(), "built.tflite");
    if (GetParam().name == "reference")
      return agree(evaluate(graph, input), output, {0, 2 * kEpsilon});
    nn::optimise(graph);
    // Vulkan allows an exponential this much, and GPUs drop subnormals.
    return agree(evaluate(backend(), graph, input)[0], output, {4 * kEpsilon, 8 * kEpsilon});
  }
};

std::vector<Variant> executors() {
  std::vector<Variant> variants = driver_variants();
  variants.insert(variants.begin(), {{.name = "reference"}, fast_variants().front()});
  return variants;
}

CAMEO_RUN_ON(Operators, executors());

// A model of one operator.
ModelFile single(Op code, const std::vector<int>& from, const std::vector<int>& to,
                 const ModelFile::Options& options = {}) {
  ModelFile model(from);
  model.add(code, {0}, to, options);
  return model;
}

TEST_P(Operators, SamePaddingPutsTheOddPixelLast) {
  ModelFile model({1, 2, 2, 1});
  model.add(Op::conv, {0, model.constant({1, 2, 2, 1}, {1, 10, 100, 1000})}, {1, 2, 2, 1},
            {.padding = kSame});
  EXPECT_TRUE(maps(model, counting(4), {4321, 402, 43, 4}));
}

TEST_P(Operators, ConvMixesChannelsAndAddsBiasBeforeItsActivation) {
  ModelFile model({1, 1, 3, 2});
  const int weights = model.constant({2, 1, 1, 2}, {1, 0.5F, -1, 0});
  model.add(Op::conv, {0, weights, model.constant({2}, {0.25F, 3})}, {1, 1, 2, 2},
            {.stride_x = 2, .activation = kRelu6});
  EXPECT_TRUE(maps(model, counting(6), {2.25F, 2, 6, 0}));
}

TEST_P(Operators, DepthwiseKeepsChannelsApart) {
  ModelFile model({1, 3, 1, 2});
  model.add(Op::depthwise, {0, model.constant({1, 3, 1, 2}, {1, -1, 10, -10, 100, -100}), -1},
            {1, 2, 1, 2}, {.padding = kSame, .stride_y = 2});
  EXPECT_TRUE(maps(model, counting(6), {310, -420, 53, -64}));
}

TEST_P(Operators, TransposedConvMakesABlockOfEachPixel) {
  ModelFile model({1, 1, 2, 1});
  model.add(Op::custom,
            {0, model.constant({2, 2, 2, 1}, counting(8)), model.constant({2}, {0, 100})},
            {1, 2, 4, 2}, {.stride_x = 2, .stride_y = 2});
  EXPECT_TRUE(
      maps(model, {1, 10}, {1, 105, 2, 106, 10, 150, 20, 160, 3, 107, 4, 108, 30, 170, 40, 180}));
}

TEST_P(Operators, Activations) {
  const Floats input{-4, -1.5F, 0, 1.5F, 7};
  EXPECT_TRUE(maps(single(Op::relu, {5}, {5}), input, {0, 0, 0, 1.5F, 7}));
  EXPECT_TRUE(maps(single(Op::relu6, {5}, {5}), input, {0, 0, 0, 1.5F, 6}));
  EXPECT_TRUE(maps(single(Op::hard_swish, {5}, {5}), input, {0, -0.375F, 0, 1.125F, 7}));
  EXPECT_TRUE(
      maps(single(Op::logistic, {4}, {4}), {-1000, 0, std::log(3.0F), 1000}, {0, 0.5F, 0.75F, 1}));
}

TEST_P(Operators, AddAndMultiplyBroadcastEitherArgument) {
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

TEST_P(Operators, PoolsIgnoreTheirPadding) {
  const ModelFile::Options options{.padding = kSame, .stride_x = 2, .stride_y = 2, .window = 2};
  const Floats input{-1, -2, -3, -4, -5, -6};
  EXPECT_TRUE(
      maps(single(Op::average_pool, {1, 2, 3, 1}, {1, 1, 2, 1}, options), input, {-3, -4.5F}));
  EXPECT_TRUE(maps(single(Op::max_pool, {1, 2, 3, 1}, {1, 1, 2, 1}, options), input, {-1, -3}));
}

TEST_P(Operators, APoolWithOneResultNeedNotCoverTheInput) {
  const ModelFile::Options options{.stride_x = 2, .stride_y = 2, .window = 2};
  EXPECT_TRUE(
      maps(single(Op::average_pool, {1, 2, 2, 1}, {1, 1, 1, 1}, options), counting(4), {2.5F}));
  EXPECT_TRUE(
      maps(single(Op::average_pool, {1, 3, 3, 1}, {1, 1, 1, 1}, options), counting(9), {3}));
}

TEST_P(Operators, Mean) {
  ModelFile model({1, 2, 2, 2});
  model.add(Op::mean, {0, model.integers({-2, 1})}, {1, 2});
  EXPECT_TRUE(maps(model, counting(8), {4, 5}));
}

TEST_P(Operators, ResizeHasThreeAlignments) {
  const auto resize = [](const ModelFile::Options& options) {
    ModelFile model({1, 1, 2, 1});
    model.add(Op::resize, {0, model.integers({1, 4})}, {1, 1, 4, 1}, options);
    return model;
  };
  EXPECT_TRUE(maps(resize({.half_pixel_centres = true}), {0, 12}, {0, 3, 9, 12}));
  EXPECT_TRUE(maps(resize({.align_corners = true}), {0, 12}, {0, 4, 8, 12}));
  EXPECT_TRUE(maps(resize({}), {0, 12}, {0, 6, 12, 12}));
}

TEST_P(Operators, RearrangementsCountAxesFromTheEnd) {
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

TEST_P(Operators, DequantizeWidensEveryKindOfHalf) {
  ModelFile model({5});
  const int halves =
      model.constant<uint16_t>({5}, {0x3c00, 0xc100, 0x7bff, 0x0001, 0x8000}, Type::float16);
  model.add(Op::add, {0, model.add(Op::dequantize, {halves}, {5})}, {5});
  EXPECT_TRUE(maps(model, Floats(5), {1, -2.5F, 65504, 0x1p-24F, 0}));
}

TEST_P(Operators, DensifyExpandsRowsWithIndicesOfAnyWidth) {
  for (const int index_bytes : {1, 2, 4}) {
    ModelFile model({3, 3});
    const int sparse = model.constant({3, 3}, {7, 8, 9});
    model.tensors[sparse].sparse = {{0, 2, 2, 3}, {0, 2, 1}, index_bytes};
    model.add(Op::add, {0, model.add(Op::densify, {sparse}, {3, 3})}, {3, 3});
    EXPECT_TRUE(maps(model, Floats(9), {7, 0, 8, 0, 0, 0, 0, 9, 0})) << index_bytes;
  }
}

TEST_P(Operators, FullyConnectedFlattensItsInputOrKeepsItsRows) {
  ModelFile model({1, 2, 1, 3});
  const int weights = model.constant({2, 6}, {1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, -1});
  model.add(Op::fully_connected, {0, weights, model.constant({2}, {0.5F, 1})}, {1, 2},
            {.activation = kRelu});
  EXPECT_TRUE(maps(model, counting(6), {21.5F, 0}));
  model.add(Op::fully_connected, {0, model.constant({1, 3}, {100, 10, 1}), -1}, {1, 2, 1, 1},
            {.keeps_dimensions = true});
  EXPECT_TRUE(maps(model, counting(6), {123, 456}));
}

TEST_P(Operators, TransposeConvSumsOverlappingWindows) {
  const auto row = [](int width, int8_t padding, int stride, const Floats& taps) {
    ModelFile model({1, 1, 2, 1});
    const int weights = model.constant({1, 1, static_cast<int>(taps.size()), 1}, taps);
    model.add(Op::transpose_conv, {model.integers({1, 1, width, 1}), weights, 0}, {1, 1, width, 1},
              {.padding = padding, .stride_x = stride});
    return model;
  };
  constexpr int8_t kValid = ModelFile::Options::kValid;
  EXPECT_TRUE(maps(row(5, kValid, 2, {1, 2, 3}), {1, 10}, {1, 2, 13, 20, 30}));
  EXPECT_TRUE(maps(row(4, kSame, 2, {1, 2, 3}), {1, 10}, {1, 2, 13, 20}));
  EXPECT_TRUE(maps(row(4, kSame, 2, {1, 2, 3, 4}), {1, 10}, {2, 13, 24, 30}));
  EXPECT_TRUE(maps(row(6, kValid, 3, {1, 2}), {1, 10}, {1, 2, 0, 10, 20, 0}));

  ModelFile model({1, 2, 1, 2});
  const int weights = model.constant({1, 3, 2, 2}, {1, 0, 0, 1, 2, 0, 0, 2, 3, 0, 0, -3});
  model.add(Op::transpose_conv,
            {model.integers({1, 5, 2, 1}), weights, 0, model.constant({1}, {0.5F})}, {1, 5, 2, 1},
            {.stride_x = 2, .stride_y = 2, .activation = kRelu});
  EXPECT_TRUE(maps(model, {1, 10, 100, 1000},
                   {1.5F, 10.5F, 2.5F, 20.5F, 103.5F, 970.5F, 200.5F, 2000.5F, 300.5F, 0}));
}

TEST_P(Operators, DilationSpreadsTheTaps) {
  for (const Op code : {Op::conv, Op::depthwise}) {
    ModelFile model({1, 3, 4, 1});
    const int weights = model.constant({1, 2, 2, 1}, {1000, 100, 10, 1});
    model.add(code, {0, weights}, {1, 1, 2, 1}, {.dilation = 2});
    EXPECT_TRUE(maps(model, {1, 2, 3, 4, 9, 9, 9, 9, 5, 6, 7, 8}, {1357, 2468}));
    model.add(code, {0, weights}, {1, 3, 4, 1}, {.padding = kSame, .dilation = 2});
    EXPECT_TRUE(maps(model, {0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0},
                     {1, 0, 10, 0, 0, 0, 0, 0, 100, 0, 1000, 0}));
  }
}

TEST_P(Operators, ABatchOfPhasesMakesADilatedConvolution) {
  for (const Op code : {Op::conv, Op::depthwise}) {
    ModelFile model({1, 3, 4, 1});
    const int block = model.integers({2, 2});
    const int phases =
        model.add(Op::space_to_batch, {0, block, model.integers({1, 2, 1, 1})}, {4, 3, 3, 1});
    const int sums =
        model.add(code, {phases, model.constant({1, 2, 2, 1}, {1000, 100, 10, 1})}, {4, 2, 2, 1});
    model.add(Op::batch_to_space, {sums, block, model.integers({0, 1, 0, 0})}, {1, 3, 4, 1});
    EXPECT_TRUE(maps(model, {0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0},
                     {1, 0, 10, 0, 0, 2, 0, 20, 100, 0, 1000, 0}));
  }
}

TEST_P(Operators, GroupsSeeOnlyTheirOwnChannels) {
  ModelFile two({1, 1, 1, 4});
  two.add(Op::conv, {0, two.constant({4, 1, 1, 2}, {1, 0, 0, 1, 10, 1, 1, 10})}, {1, 1, 1, 4});
  EXPECT_TRUE(maps(two, counting(4), {1, 2, 34, 43}));

  // Enough of them to be split among layers. Group g has the inputs 2g + 1 and 2g + 2.
  constexpr int kGroups = 37;
  ModelFile many({1, 1, 1, 2 * kGroups});
  Floats weights;
  Floats expected;
  for (int group = 0; group < kGroups; ++group) {
    weights.insert(weights.end(), {static_cast<float>(group), -1});
    expected.push_back(group * (2 * group + 1) - (2 * group + 2) + (group + 1));
  }
  many.add(
      Op::conv,
      {0, many.constant({kGroups, 1, 1, 2}, weights), many.constant({kGroups}, counting(kGroups))},
      {1, 1, 1, kGroups});
  EXPECT_TRUE(maps(many, counting(size_t{2} * kGroups), expected));
}

TEST_P(Operators, ADepthMultiplierRepeatsEachChannel) {
  ModelFile model({1, 1, 2, 2});
  model.add(Op::depthwise, {0, model.constant({1, 1, 1, 6}, {1, 10, 100, -1, -10, -100})},
            {1, 1, 2, 6});
  EXPECT_TRUE(maps(model, counting(4), {1, 10, 100, -2, -20, -200, 3, 30, 300, -4, -40, -400}));
}

TEST_P(Operators, SoftmaxTakesBetaAndSurvivesLargeValues) {
  const float two = std::log(2.0F);
  EXPECT_TRUE(maps(single(Op::softmax, {2, 3}, {2, 3}), {0, two, 0, 1000, 1000, -1000},
                   {0.25F, 0.5F, 0.25F, 0.5F, 0.5F, 0}));
  EXPECT_TRUE(maps(single(Op::softmax, {2}, {2}, {.factor = 2}), {0, two}, {0.2F, 0.8F}));
}

TEST_P(Operators, FurtherActivations) {
  const Floats input{-4, -0.5F, 0, 7};
  EXPECT_TRUE(
      maps(single(Op::leaky_relu, {4}, {4}, {.factor = 0.25F}), input, {-1, -0.125F, 0, 7}));
  EXPECT_TRUE(maps(single(Op::relu_unit, {4}, {4}), input, {-1, -0.5F, 0, 1}));
  EXPECT_TRUE(maps(single(Op::tanh, {4}, {4}), {-1000, 0, std::log(2.0F), 1000}, {-1, 0, 0.6F, 1}));
  ModelFile model({1, 1, 2, 2});
  model.add(Op::prelu, {0, model.constant({1, 1, 2}, {0.5F, -2})}, {1, 1, 2, 2});
  EXPECT_TRUE(maps(model, input, {-2, 1, 0, 7}));
  const int raised = model.add(Op::maximum, {model.constant({}, {-3}), 0}, {1, 1, 2, 2});
  model.add(Op::minimum, {raised, model.constant({}, {5})}, {1, 1, 2, 2});
  EXPECT_TRUE(maps(model, input, {-3, -0.5F, 0, 5}));
}

TEST_P(Operators, SubtractAndDivideKeepTheirOrderWhicheverIsBroadcast) {
  const std::vector shape{1, 1, 2, 2};
  ModelFile model(shape);
  const int channels = model.constant({2}, {8, 16});
  const int pixels = model.constant({2, 1}, {2, -4});
  const Floats input{1, 2, 4, 8};
  const auto gives = [&](Op code, int a, int b, const Floats& output, int8_t activation = 0) {
    model.add(code, {a, b}, shape, {.activation = activation});
    return maps(model, input, output);
  };
  EXPECT_TRUE(gives(Op::subtract, 0, channels, {-7, -14, -4, -8}));
  EXPECT_TRUE(gives(Op::subtract, channels, 0, {6, 6, 4, 6}, kRelu6));
  EXPECT_TRUE(gives(Op::subtract, 0, pixels, {-1, 0, 8, 12}));
  EXPECT_TRUE(gives(Op::subtract, pixels, channels, {-6, -14, -12, -20}));
  EXPECT_TRUE(gives(Op::divide, 0, channels, {0.125F, 0.125F, 0.5F, 0.5F}));
  EXPECT_TRUE(gives(Op::divide, channels, 0, {8, 8, 2, 2}));
  EXPECT_TRUE(gives(Op::divide, 0, pixels, {0.5F, 1, 0, 0}, kRelu));
}

// Its spare floats would be 0 / 0, which a convolution would spread.
TEST_P(Operators, AQuotientCanBeConvolved) {
  ModelFile model({1, 1, 1, 3});
  const int quotient = model.add(Op::divide, {0, 0}, {1, 1, 1, 3});
  model.add(Op::conv, {quotient, model.constant({1, 1, 1, 3}, counting(3))}, {1, 1, 1, 1});
  EXPECT_TRUE(maps(model, {2, 4, 8}, {6}));
}

TEST_P(Operators, CastTruncatesTowardsZero) {
  ModelFile model({4});
  model.add(Op::cast, {model.retype(model.add(Op::cast, {0}, {4}), Type::int32)}, {4});
  EXPECT_TRUE(maps(model, {-1.9F, -0.5F, 2.9F, 300}, {-1, 0, 2, 300}));
  model.retype(model.add(Op::cast, {0}, {4}), Type::uint8);
  EXPECT_TRUE(maps(model, {-1.9F, -0.5F, 2.9F, 300}, {0, 0, 2, 255}));
  model.quantise(0, Type::uint8, 0.5F, 128);
  model.add(Op::cast, {0}, {4});
  EXPECT_TRUE(maps(model, {-64, 0, 1, 63.5F}, {0, 128, 130, 255}));
}

TEST_P(Operators, NearestNeighbourHasThreeAlignments) {
  const auto resize = [](const ModelFile::Options& options) {
    ModelFile model({1, 1, 3, 1});
    model.add(Op::resize_nearest, {0, model.integers({1, 7})}, {1, 1, 7, 1}, options);
    return model;
  };
  EXPECT_TRUE(maps(resize({}), counting(3), {1, 1, 1, 2, 2, 3, 3}));
  EXPECT_TRUE(maps(resize({.half_pixel_centres = true}), counting(3), {1, 1, 2, 2, 2, 3, 3}));
  ModelFile model({1, 3, 1, 1});
  model.add(Op::resize_nearest, {0, model.integers({5, 1})}, {1, 5, 1, 1}, {.align_corners = true});
  EXPECT_TRUE(maps(model, counting(3), {1, 2, 2, 3, 3}));
}

TEST_P(Operators, StridedSliceFollowsPython) {
  ModelFile model({3, 5});
  const auto gives = [&](const std::array<std::vector<int>, 3>& lists,
                         const std::vector<int>& shape, const ModelFile::Options& options,
                         const Floats& output) {
    model.add(Op::strided_slice,
              {0, model.integers(lists[0]), model.integers(lists[1]), model.integers(lists[2])},
              shape, options);
    return maps(model, counting(15), output);
  };
  EXPECT_TRUE(gives({{{1, 0}, {99, -1}, {1, 2}}}, {2, 2}, {}, {6, 8, 11, 13}));
  EXPECT_TRUE(gives({{{0, 3}, {0, 0}, {-2, -2}}}, {2, 2}, {.begin_mask = 1, .end_mask = 3},
                    {14, 12, 4, 2}));
  EXPECT_TRUE(gives({{{0, -1}, {3, 0}, {1, 1}}}, {3}, {.shrink_mask = 2}, {5, 10, 15}));
  EXPECT_TRUE(gives({{{2}, {3}, {1}}}, {1, 5}, {}, {11, 12, 13, 14, 15}));
  model.add(Op::slice, {0, model.integers({1, 3}), model.integers({-1, 1})}, {2, 1});
  EXPECT_TRUE(maps(model, counting(15), {9, 14}));
}

TEST_P(Operators, TransposeMovesAxes) {
  ModelFile model({1, 2, 2, 3});
  model.add(Op::transpose, {0, model.integers({0, 3, 1, 2})}, {1, 3, 2, 2});
  EXPECT_TRUE(maps(model, counting(12), {1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12}));
  model.add(Op::transpose, {0, model.integers({2, 0, -1, 1})}, {2, 1, 3, 2});
  EXPECT_TRUE(maps(model, counting(12), {1, 7, 2, 8, 3, 9, 4, 10, 5, 11, 6, 12}));
}

TEST_P(Operators, ArgMaxTakesTheFirstOfEqualsAlongAnyAxis) {
  ModelFile model({1, 2, 6});
  const Floats input{-5, -4, -9, -9, -1, -1, -5, 3, -10, 3, -2, 0};
  model.retype(model.add(Op::arg_max, {0, model.constant<int64_t>({}, {-1}, Type::int64)}, {1, 2}),
               Type::int64);
  EXPECT_TRUE(maps(model, input, {4, 1}));
  model.retype(model.add(Op::arg_max, {0, model.integers({1})}, {1, 6}), Type::int32);
  EXPECT_TRUE(maps(model, input, {0, 1, 0, 1, 0, 1}));
}

// As Keras converts UpSampling2D when the batch is not fixed.
TEST_P(Operators, ShapesAreComputedWhileTheModelIsRead) {
  ModelFile model({1, 1, 2, 1});
  const auto whole = [&](int tensor) { return model.retype(tensor, Type::int32); };
  const int apart = model.add(Op::expand, {0, model.integers({3})}, {1, 1, 2, 1, 1});
  const int tiled = model.add(Op::tile, {apart, model.integers({1, 1, 1, 3, 1})}, {1, 1, 2, 3, 1});
  const int sizes = whole(model.add(Op::shape, {0}, {4}));
  const int target = whole(model.add(Op::multiply, {sizes, model.integers({1, 1, 3, 1})}, {4}));
  model.tensors[model.add(Op::reshape, {tiled, target}, {1, 1, 1, 1})].signature = {-1, -1, -1, 1};
  EXPECT_TRUE(maps(model, {5, 7}, {5, 5, 5, 7, 7, 7}));
  EXPECT_EQ(nn::parse_model(model.bytes(), "").outputs[0].dimensions, (std::vector{1, 1, 6, 1}));
}

TEST_P(Operators, QuantisedOnesUseRealValuesWithinTheirCodesRange) {
  ModelFile model({1, 1, 3, 1});
  const int codes =
      model.quantise(model.add(Op::quantize, {0}, {1, 1, 3, 1}), Type::int8, 0.125F, 0);
  const int weights = model.constant<int8_t>({2, 1, 1, 1}, {4, -8}, Type::int8);
  model.tensors[weights].scales = {0.5F, 0.125F};
  const int bias = model.quantise(model.constant<int>({2}, {2, 4}), Type::int32, 0.25F, 0);
  // The codes stand for 0 to 31.875.
  const int result = model.quantise(model.add(Op::conv, {codes, weights, bias}, {1, 1, 3, 2}),
                                    Type::int8, 0.125F, -128);
  model.add(Op::dequantize, {result}, {1, 1, 3, 2});
  EXPECT_TRUE(maps(model, {0.25F, 100, -100}, {1, 0.75F, 31.875F, 0, 0, 17}));

  ModelFile old({2});
  old.add(Op::add, {0, old.quantise(old.constant<uint8_t>({2}, {0, 255}), Type::uint8, 2, 128)},
          {2});
  EXPECT_TRUE(maps(old, {1, 1}, {-255, 255}));
}

}  // namespace
}  // namespace cameo::test
