#include "kernels/nn/passes.h"

#include "kernels/nn/lowering.h"
#include "tests/kernels/nn/graphs.h"
#include "tests/support/checks.h"

namespace cameo::test {
namespace {

// The reference rounds once in each of some twenty layers, at values up to about 8.
constexpr Tolerance kTolerance{20 * 8 * kEpsilon};

// The kinds of the nodes, in order.
std::string outline(const nn::Graph& graph) {
  constexpr std::array kNames{"conv",    "depthwise", "elementwise", "pool",   "mean",   "resize",
                              "map",     "softmax",   "argmax",      "matmul", "gather", "pad",
                              "reshape", "spread",    "concat",      "move"};
  std::string names;
  for (const nn::Node& node : graph.nodes) {
    names += text(names.empty() ? "" : " ", kNames.at(node.op.index()));
  }
  return names;
}

class Passes : public testing::Test {
 protected:
  // Returns the outline after the passes, which must keep the results.
  std::string optimised(const std::vector<int>& outputs) const {
    const nn::Graph before = build.finish(outputs);
    nn::Graph after = before;
    nn::optimise(after);
    const auto input = random_input(before);
    EXPECT_TRUE(agree(evaluate(after, input), evaluate(before, input), kTolerance));
    return outline(after);
  }

  GraphBuilder build{{5, 6, 3}};
  int in = build.input();
};

TEST_F(Passes, FoldPaddingIntoConvolutions) {
  EXPECT_EQ(optimised({build.conv(build.pad(in, {1, 2}, {3, 2, 0}), 4, 3, 2)}), "conv");
  EXPECT_EQ(optimised({build.depthwise(build.pad(in, {0, 1}, {1, 4, 0}), 3)}), "depthwise");
  EXPECT_EQ(optimised({build.conv(build.pad(in, {}, {1, 1, 0}), 4)}), "conv");
}

TEST_F(Passes, KeepPaddingOfChannelsAndBeforePools) {
  EXPECT_EQ(optimised({build.conv(build.pad(in, {1, 1, 1}, {1, 1, 1}), 4)}), "pad conv");
  EXPECT_EQ(optimised({build.pool(build.pad(in, {1, 1}, {2, 2, 0}), 3, true)}), "pad pool");
}

TEST_F(Passes, ConvolveBeforeEnlarging) {
  const int conv = build.conv(build.resize(in, 10, 12), 2);
  EXPECT_EQ(optimised({conv}), "conv resize");
  EXPECT_EQ(optimised({build.activate(conv, Activation::relu)}), "conv resize");
}

TEST_F(Passes, KeepOtherResizesInPlace) {
  const int large = build.resize(in, 10, 12);
  EXPECT_EQ(optimised({build.conv(build.resize(in, 2, 3), 2)}), "resize conv");
  EXPECT_EQ(optimised({build.conv(large, 2, 3)}), "resize conv");
  EXPECT_EQ(optimised({build.conv(large, 2), large}), "resize conv");
  EXPECT_EQ(optimised({build.conv(build.pad(large, {}, {1, 1, 0}), 2)}), "resize conv");
  EXPECT_EQ(optimised({build.conv(build.activate(large, Activation::relu), 2)}), "resize conv");
}

TEST_F(Passes, ConvolveAnEnlargedPartOfAConcatenationBeforeEnlarging) {
  const int large = build.resize(build.pool(in, 4, true), 5, 6);
  const int two = build.conv(build.concat(2, {large, in}), 4);
  EXPECT_EQ(optimised({build.activate(two, Activation::relu)}), "pool conv resize conv");
  EXPECT_EQ(optimised({build.activate(two, Activation::logistic)}),
            "pool conv resize conv elementwise");
  EXPECT_EQ(optimised({build.conv(build.concat(2, {in, large, in}), 4)}),
            "pool conv resize concat conv");
  EXPECT_EQ(optimised({build.conv(build.concat(2, {large, in}), 4, 3)}), "pool resize concat conv");
}

TEST_F(Passes, FoldSpaceToDepthIntoAConvolution) {
  const int whole = build.conv(build.resize(in, 10, 12), 5, 3);
  const auto corner = [&](int from, int start) {
    return build.graph.add_node(
        {from}, {4, 5, 5},
        nn::Move{{{4, {20, 0}, {5, 0}}, {5, {2, 0}, {1, 0}}, {5, {0, 1}, {0, 1}}}, {start, 0}});
  };
  const auto ending_in = [&](int last) {
    return build.concat(2, {corner(whole, 0), corner(whole, 10), corner(whole, 1), last});
  };
  const int deep = ending_in(corner(whole, 11));
  EXPECT_EQ(optimised({build.conv(deep, 6)}), "resize conv conv");
  EXPECT_EQ(optimised({build.conv(build.pad(deep, {1, 2}, {2, 3, 0}), 6, 3, 2)}),
            "resize conv conv");
  EXPECT_EQ(optimised({build.conv(ending_in(corner(build.conv(whole, 5), 11)), 6, 3)}),
            "resize conv conv move move move move concat conv");
  EXPECT_EQ(optimised({build.conv(ending_in(corner(whole, 0)), 6, 3)}),
            "resize conv move move move concat conv");
}

TEST_F(Passes, DropChannelsThatOnlyWeightsOfZeroRead) {
  const int wide = build.conv(in, 40);
  const int filtered = build.activate(build.depthwise(wide, 3), Activation::relu6);
  // Each reads one channel in ten.
  const auto reader = [&](int from, size_t first) {
    const int result = build.conv(from, 2, 2);
    std::vector<float>& weights = std::get<Conv>(build.graph.nodes.back().op).weights;
    for (size_t i = 0; i < weights.size(); ++i) weights[i] *= i % 10 == first ? 1 : 0;
    return result;
  };
  const auto channels_left = [&](const std::vector<int>& outputs) {
    optimised(outputs);
    nn::Graph graph = build.finish(outputs);
    nn::optimise(graph);
    return graph.shape(wide).channels;
  };
  const int last = reader(filtered, 9);
  EXPECT_EQ(channels_left({last}), 8);
  EXPECT_EQ(channels_left({last, reader(wide, 2), reader(filtered, 5)}), 16);
  EXPECT_EQ(channels_left({last, filtered}), 40);
  EXPECT_EQ(channels_left({last, build.mean(wide)}), 40);
  EXPECT_EQ(channels_left({last, build.add(build.conv(in, 40), wide)}), 40);
}

TEST_F(Passes, ActivateBeforeSpreading) {
  const int spread = build.depth_to_space(build.conv(in, 4), 2);
  const int activated = build.activate(spread, Activation::logistic);
  EXPECT_EQ(optimised({activated}), "conv spread");
  EXPECT_EQ(optimised({activated, spread}), "conv spread elementwise");
}

TEST_F(Passes, FuseAWholeEpilogue) {
  const int swish = build.activate(build.conv(in, 3), Activation::hard_swish);
  EXPECT_EQ(optimised({build.activate(build.add(swish, in), Activation::relu6)}), "conv");
  EXPECT_EQ(optimised({build.activate(build.add(in, swish), Activation::relu)}), "conv");
}

TEST_F(Passes, MakeOneActivationOfAValueTimesItsLogistic) {
  const int conv = build.conv(in, 3);
  const int gate = build.activate(conv, Activation::logistic);
  EXPECT_EQ(optimised({build.multiply(conv, gate)}), "conv");
  EXPECT_EQ(optimised({build.add(build.multiply(gate, conv), in)}), "conv");
  EXPECT_EQ(optimised({build.multiply(in, gate)}), "conv elementwise");
  EXPECT_EQ(optimised({build.multiply(conv, gate), gate}), "conv elementwise elementwise");
}

TEST_F(Passes, FuseASumWithALaterValue) {
  const int first = build.conv(in, 3);
  const int second = build.depthwise(in, 1);
  EXPECT_EQ(optimised({build.add(first, second)}), "depthwise conv");
}

TEST_F(Passes, FuseTheClipsOfAQuantisedModel) {
  const auto clip = [&](int from, float low, float high) {
    return build.activate(from, Activation::clip, {low, high});
  };
  const int conv = build.conv(in, 3);
  const int swish = clip(build.activate(conv, Activation::hard_swish), -0.2F, 1);
  EXPECT_EQ(optimised({clip(build.activate(conv, Activation::relu), -1, 0.5F)}), "conv");
  EXPECT_EQ(optimised({clip(clip(conv, 1, 2), -3, -1)}), "conv");
  EXPECT_EQ(optimised({clip(build.add(clip(conv, -1, 1), in), -2, 0.5F)}), "conv");
  EXPECT_EQ(optimised({clip(swish, 0, 2)}), "conv");
  EXPECT_EQ(optimised({build.add(swish, in)}), "conv elementwise");
  EXPECT_EQ(optimised({clip(build.depth_to_space(build.conv(in, 4), 2), -1, 0)}), "conv spread");
}

TEST_F(Passes, KeepWhatAnEpilogueCannotHold) {
  const int conv = build.conv(in, 3);
  const int relu = build.activate(conv, Activation::relu);
  const int sum = build.add(conv, in);
  EXPECT_EQ(optimised({build.activate(relu, Activation::logistic)}), "conv elementwise");
  EXPECT_EQ(optimised({build.activate(sum, Activation::hard_swish)}), "conv elementwise");
  EXPECT_EQ(optimised({build.add(sum, in)}), "conv elementwise");
  EXPECT_EQ(optimised({build.add(conv, build.mean(in))}), "conv mean elementwise");
  EXPECT_EQ(optimised({build.activate(build.mean(in), Activation::relu)}), "mean elementwise");
}

TEST_F(Passes, FoldAConstantForEachChannelIntoTheWeights) {
  const int conv = build.conv(in, 3);
  EXPECT_EQ(optimised({build.add(conv, build.constant({1, 1, 3}))}), "conv");
  EXPECT_EQ(optimised({build.add(conv, build.constant({1, 1, 3})), conv}), "conv elementwise");
}

class Shuffles : public Passes {
 protected:
  int pick(int from, int first, std::vector<nn::Move::Loop> loops) {
    Shape shape = build.shape(from);
    shape.channels = 1;
    for (const nn::Move::Loop& loop : loops) shape.channels *= loop.count;
    loops.insert(loops.begin(), {shape.pixels(), {1, 0}, {1, 0}});
    return build.graph.add_node({from}, shape, nn::Move{std::move(loops), {0, first}});
  }
  int slice(int from, int first, int count, int step = 1) {
    return pick(from, first, {{count, {0, step}, {0, 1}}});
  }
  int shuffle(int from) {
    const int half = build.shape(from).channels / 2;
    return pick(from, 0, {{half, {0, 1}, {0, 2}}, {2, {0, half}, {0, 1}}});
  }
  // As in ShuffleNet V2.
  int block(int from) {
    const int half = build.shape(from).channels / 2;
    return shuffle(
        build.concat(2, {slice(from, 0, half), build.conv(slice(from, half, half), half)}));
  }
};

TEST_F(Shuffles, GoIntoTheWeights) {
  const int shuffled = shuffle(build.conv(in, 10));
  EXPECT_EQ(optimised({build.conv(shuffled, 4, 3)}), "conv conv");
  const int spatial = build.activate(build.depthwise(shuffled, 3), Activation::relu);
  EXPECT_EQ(optimised({build.conv(spatial, 4), build.conv(shuffled, 2)}),
            "conv depthwise conv conv");
  EXPECT_EQ(optimised({build.conv(slice(in, 2, 3, -1), 4)}), "conv");
}

TEST_F(Shuffles, StayForAReaderThatNeedsTheOrder) {
  const int shuffled = shuffle(build.conv(in, 10));
  EXPECT_EQ(optimised({build.conv(shuffled, 4), shuffled}), "conv move conv");
  EXPECT_EQ(optimised({build.depthwise(shuffled, 3)}), "conv move depthwise");
  EXPECT_EQ(optimised({build.add(build.conv(shuffled, 10), shuffled)}), "conv move conv");
  EXPECT_EQ(optimised({build.conv(build.multiply(shuffled, build.mean(shuffled)), 4)}),
            "conv move mean conv");
}

TEST_F(Shuffles, StayIfTooManySlicesWouldTakeTheirPlace) {
  const int wide = build.conv(in, 80);
  EXPECT_EQ(optimised({build.conv(build.depthwise(slice(wide, 79, 40, -2), 3), 4)}),
            "conv move depthwise conv");
}

TEST_F(Shuffles, LeaveOnlyWhatEachConvolutionReadsToBeCopied) {
  constexpr int kBlocks = 5;
  for (const int channels : {14, 32}) {
    int value = build.conv(in, channels);
    for (int i = 0; i < kBlocks; ++i) value = block(value);
    const std::vector outputs{build.conv(value, 4)};
    optimised(outputs);
    nn::Graph graph = build.finish(outputs);
    nn::optimise(graph);
    int copied = 0;
    for (const Layer& layer : nn::lower(graph).layers) {
      if (const auto* copy = std::get_if<Copy>(&layer.op)) copied += copy->extent.back();
    }
    EXPECT_EQ(copied, kBlocks * channels / 2 + channels);
  }
}

TEST_F(Passes, KeepAValueThatIsReadTwice) {
  const int conv = build.conv(in, 3);
  EXPECT_EQ(optimised({build.activate(conv, Activation::relu), conv}), "conv elementwise");
  EXPECT_EQ(optimised({build.add(conv, conv)}), "conv elementwise");
}

TEST_F(Passes, FuseAGateIntoTheNextConvolution) {
  EXPECT_EQ(optimised({build.conv(build.multiply(in, build.mean(in)), 5, 3)}), "mean conv");
  EXPECT_EQ(optimised({build.conv(build.multiply(in, in), 5)}), "elementwise conv");
}

TEST_F(Passes, AverageASumWithoutStoringIt) {
  const int sum = build.add(in, build.constant(build.shape(in)));
  EXPECT_EQ(optimised({build.mean(sum)}), "mean");
  EXPECT_EQ(optimised({build.mean(build.activate(sum, Activation::relu))}), "elementwise mean");
  EXPECT_EQ(optimised({build.mean(build.add(in, build.constant({1, 1, 3})))}), "elementwise mean");
}

TEST_F(Passes, AverageBeforeAnEvenEnlargement) {
  const int large = build.resize(in, 10, 18);
  EXPECT_EQ(optimised({build.mean(large)}), "mean");
  const int other = build.constant(build.shape(large));
  EXPECT_EQ(optimised({build.mean(build.add(other, large)), large}), "resize mean");
  EXPECT_EQ(optimised({build.mean(build.resize(in, 10, 15))}), "resize mean");
  EXPECT_EQ(optimised({build.mean(build.activate(large, Activation::relu))}), "resize mean");
}

TEST_F(Passes, DropWhatTheSelectedOutputsDoNotNeed) {
  const int conv = build.conv(in, 4);
  const int mean = build.mean(in);
  nn::Graph graph = build.finish({conv, build.pool(conv, 2, true), mean});
  graph.outputs = {graph.outputs[2], graph.outputs[0]};
  nn::optimise(graph);
  EXPECT_EQ(outline(graph), "conv mean");
  const auto input = random_input(graph);
  EXPECT_EQ(evaluate(graph, input), evaluate(build.finish({mean, conv}), input));
}

TEST_F(Passes, KeepTheResultsOfRandomGraphsHoweverOftenTheyRun) {
  for (int seed = 0; seed < 1000; ++seed) {
    nn::Graph graph = random_graph(seed);
    const auto input = random_input(graph);
    const auto expected = evaluate(graph, input);
    for (int round = 0; round < 2; ++round) {
      nn::optimise(graph);
      ASSERT_TRUE(agree(evaluate(graph, input), expected, kTolerance))
          << "seed " << seed << ", round " << round << ": " << outline(graph);
    }
  }
}

}  // namespace
}  // namespace cameo::test
