// Lowering, the arena, and whole graphs on every back end.
#include "kernels/nn/network.h"

#include <gmock/gmock.h>

#include "kernels/nn/model.h"
#include "kernels/nn/passes.h"
#include "kernels/ops/backends.h"
#include "tests/kernels/nn/graphs.h"
#include "tests/support/checks.h"
#include "tests/support/environment.h"
#include "tests/support/variants.h"

namespace cameo::test {
namespace {

class Networks : public BackendTest {
 protected:
  // The input counts from 1.
  void expect_output(const GraphBuilder& build, int output, const std::vector<float>& expected) {
    const auto input = counting(build.shape(build.input()).elements());
    EXPECT_EQ(evaluate(backend(), build.finish({output}), input)[0], expected);
  }
};

TEST_P(Networks, PadSurroundsWithZeros) {
  GraphBuilder build({1, 2, 1});
  expect_output(build, build.pad(build.input(), {1, 0, 1}, {1, 1, 1}),
                {0, 0, 0, 0, 0, 0, 0, 1, 0, 2, 0, 0});
}

TEST_P(Networks, ReshapeKeepsTheOrderWhateverThePitch) {
  for (const Shape shape : {Shape{1, 1, 12}, Shape{3, 1, 4}, Shape{1, 2, 6}, Shape{4, 3, 1}}) {
    GraphBuilder build({2, 2, 3});
    const int reshaped = build.reshape(build.input(), shape);
    expect_output(build, reshaped, counting(12));
    expect_output(build, build.activate(reshaped, Activation::relu), counting(12));
  }
}

TEST_P(Networks, DepthToSpaceSpreadsEachPixelOverABlock) {
  GraphBuilder build({1, 2, 8});
  expect_output(build, build.depth_to_space(build.input(), 2),
                {1, 2, 3, 4, 9, 10, 11, 12, 5, 6, 7, 8, 13, 14, 15, 16});
}

TEST_P(Networks, ConcatJoinsAlongEachAxis) {
  GraphBuilder build({2, 1, 2});
  const int doubled = build.add(build.input(), build.input());
  expect_output(build, build.concat(0, {build.input(), doubled}), {1, 2, 3, 4, 2, 4, 6, 8});
  expect_output(build, build.concat(1, {build.input(), doubled}), {1, 2, 2, 4, 3, 4, 6, 8});
  GraphBuilder column({2, 1, 1});
  const int twice = column.add(column.input(), column.input());
  expect_output(column, column.concat(2, {twice, column.input(), twice}), {2, 1, 2, 4, 2, 4});
}

TEST_P(Networks, OptimisedRandomGraphsMatchTheReference) {
  for_each_seed(12, [&](int seed) {
    nn::Graph graph = random_graph(seed);
    const auto input = random_input(graph);
    const auto expected = evaluate(*reference::create_backend(), graph, input);
    nn::optimise(graph);
    const auto actual = evaluate(backend(), graph, input);
    // Some twenty layers, each with a few roundings of values up to about 8.
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(agree(actual[i], expected[i], {20 * 4 * 8 * kEpsilon})) << "output " << i;
    }
  });
}

// One state adds up the inputs, and the other is that sum as it was a run earlier.
TEST_P(Networks, KeepTheirStatesFromRunToRunUntilAReset) {
  GraphBuilder build({1, 2, 3});
  const int sum = build.graph.add_value({1, 2, 3});
  const int earlier = build.graph.add_value({1, 2, 3});
  const int next = build.add(sum, build.input());
  build.graph.states = {{sum, next}, {earlier, build.activate(sum, Activation::relu)}};
  nn::Graph graph = build.finish({build.add(next, earlier)});
  nn::optimise(graph);
  nn::Network network(backend(), graph);
  network.write_input(counting(6));
  for (int round = 0; round < 2; ++round) {
    for (const float n : {1, 2, 4, 6}) {
      std::vector<Command> commands;
      network.add_run(commands);
      backend().submit(commands);
      EXPECT_THAT(network.read_output(0),
                  testing::ElementsAre(n, 2 * n, 3 * n, 4 * n, 5 * n, 6 * n));
    }
    network.reset_states();
  }
}

TEST_P(Networks, AStateThatIsAnOutputHasItsValueFromBeforeTheRun) {
  GraphBuilder build({1, 1, 4});
  const int sum = build.graph.add_value({1, 1, 4});
  build.graph.states = {{sum, build.add(sum, build.input())}};
  // The second of two runs finds one input in the sum.
  expect_output(build, sum, counting(4));
}

CAMEO_RUN_ON(Networks, all_variants());

using LineBuffering = BackendTest;
CAMEO_RUN_ON(LineBuffering, cpu_variants());

// Narrow pictures have bands of several rows, and wide ones take other kernels.
TEST_P(LineBuffering, ChangesNoBitOfTheResult) {
  ptrdiff_t buffered = 0;
  for_each_seed(12, [&](int seed) {
    Random random(seed);
    nn::Graph graph = random_graph(seed, random.integer(14, 40), random.pick({3, 9, 20, 33, 60}));
    if (seed % 4 != 0) nn::optimise(graph);
    const auto results = [&](size_t least_bytes) {
      const Plan plan = nn::complete(
          nn::lower(graph), {.fusions = {Fusion::rows}, .least_line_buffered_bytes = least_bytes});
      buffered += std::ranges::count_if(plan.tensors, &Tensor::line_buffered);
      const nn::Network network(backend(), plan);
      network.write_input(random_input(graph));
      backend().submit(std::array<Command, 2>{network.run(), network.run()});
      return std::array{network.read_output(0), network.read_output(1)};
    };
    const auto whole = results(SIZE_MAX);
    const auto by_rows = results(0);
    for (size_t i = 0; i < whole.size(); ++i) EXPECT_TRUE(agree(by_rows[i], whole[i]));
  });
  EXPECT_GT(buffered, 100);
}

TEST_P(LineBuffering, TakesThePartsOfAConcatenationStraightToTheirPlaces) {
  for (const int axis : {1, 2}) {
    GraphBuilder build({32, 22, 5});
    const std::vector parts{build.conv(build.input(), 7, 3), build.conv(build.input(), 7, 3)};
    const Shape joined = axis == 1 ? Shape{30, 40, 7} : Shape{30, 20, 14};
    const nn::Graph graph =
        build.finish({build.graph.add_node({}, joined, nn::Concat{axis, parts})});
    const Plan plan =
        nn::complete(nn::lower(graph), {.fusions = {Fusion::rows}, .least_line_buffered_bytes = 0});
    for (const int part : parts) EXPECT_FALSE(plan.tensors[part].stored);
    const nn::Network network(backend(), plan);
    network.write_input(random_input(graph));
    backend().submit(network.run());
    EXPECT_EQ(network.read_output(0), evaluate(backend(), graph, random_input(graph))[0]);
  }
}

TEST_P(LineBuffering, ReadsAStateBeforeItIsOverwritten) {
  GraphBuilder build({30, 20, 4});
  const int state = build.graph.add_value({30, 20, 4});
  const int spread = build.conv(build.pad(state, {2, 2}, {4, 4, 0}), 4, 5);
  build.graph.states = {{state, build.add(spread, build.input())}};
  nn::Graph graph = build.finish({state});
  nn::optimise(graph);
  const auto after_three_runs = [&](size_t least_bytes) {
    const nn::Network network(
        backend(), nn::complete(nn::lower(graph), {.fusions = {Fusion::rows},
                                                   .least_line_buffered_bytes = least_bytes}));
    network.write_input(random_input(graph));
    for (int run = 0; run < 3; ++run) backend().submit(network.run());
    return network.read_output(0);
  };
  EXPECT_EQ(after_three_runs(0), after_three_runs(SIZE_MAX));
}

TEST(Network, RefusesToPassTheMemoryLimit) {
  GraphBuilder build({512, 512, 4});
  nn::Graph graph = build.finish({build.activate(build.input(), Activation::relu)});
  const auto backend = reference::create_backend();
  graph.limits.memory_bytes = 7U << 20U;
  EXPECT_TRUE(refuses([&] { nn::Network(*backend, graph); }, Fault::memory,
                      {graph.origin, "needs 8.0 MB", "limit is 7.0 MB", "max-memory"}));
  graph.limits.memory_bytes = 8U << 20U;
  EXPECT_EQ(nn::Network(*backend, graph).arena()->size(), 8U << 20U);
}

using SmallDevice = BackendTest;
CAMEO_RUN_ON(SmallDevice, driver_variants());

TEST_P(SmallDevice, RefusesAModelThatDoesNotFit) {
  GraphBuilder build({512, 512, 4});
  const nn::Graph graph = build.finish({build.activate(build.input(), Activation::relu)});
  const auto compile_on = [&](const vulkan::CapabilityOverride& capabilities) {
    return [&, capabilities] {
      nn::Network(*vulkan::create_backend(*vulkan::open_gpu(GetParam().driver, capabilities)),
                  graph);
    };
  };
  EXPECT_TRUE(refuses(compile_on({.free_bytes = 5U << 20U}), Fault::memory,
                      {"needs 8.0 MB; this device", backend().device_name(), "has 5.0 MB free"}));
  EXPECT_TRUE(refuses(compile_on({.binding_bytes = 3U << 20U}), Fault::memory,
                      {"needs 4.0 MB at once", "only 3.0 MB", "backend=cpu"}));
  EXPECT_NO_THROW(compile_on({.free_bytes = 8U << 20U})());
}

TEST_P(SmallDevice, GetsALongSumRightOrRefusesIt) {
  for (const int inputs : {262'000, 263'000}) {
    GraphBuilder build({1, 1, inputs});
    const int sum =
        build.graph.add_node({build.input()}, {}, Conv{{}, std::vector(inputs, 1.0F), {0}});
    try {
      EXPECT_EQ(evaluate(backend(), build.finish({sum}), std::vector(inputs, 1.0F))[0][0], inputs);
    } catch (const Error& error) {
      EXPECT_EQ(inputs, 263'000);
      EXPECT_THAT(error.what(), testing::HasSubstr("than llvmpipe"));
    }
  }
}

TEST_P(Networks, TimeEachLayer) {
  GraphBuilder build({20, 20, 8});
  const int last =
      build.activate(build.conv(build.conv(build.input(), 32, 3), 8), Activation::logistic);
  const nn::Network network(backend(), build.finish({last}));
  network.write_input(random_input(build.graph));
  const std::vector<double> seconds = backend().time_layers(*network.run().program);
  EXPECT_THAT(seconds, testing::AllOf(testing::SizeIs(3), testing::Each(testing::Ge(0))));
  EXPECT_EQ(network.read_output(0),
            evaluate(backend(), build.finish({last}), random_input(build.graph))[0]);
  EXPECT_GT(backend().time(std::array<Command, 1>{network.run()}), 0);
}

TEST(Network, LineBuffersOnlyWhatFitsASmallRing) {
  const auto is_buffered = [](int side) {
    GraphBuilder build({256, 256, 3});
    const int wide = build.conv(build.input(), 64);
    return nn::complete(nn::lower(build.finish({build.pool(wide, side, true)})), {{Fusion::rows}})
        .tensors[wide]
        .line_buffered();
  };
  EXPECT_TRUE(is_buffered(3));
  EXPECT_FALSE(is_buffered(256));
}

TEST(Network, RefusesAnInputOfAnotherSize) {
  GraphBuilder build({2, 2, 3});
  const nn::Network network(*reference::create_backend(),
                            build.finish({build.mean(build.input())}));
  EXPECT_TRUE(refuses([&] { network.write_input(counting(11)); }, Fault::internal));
}

Plan planned(nn::Graph graph, const PlanOptions& options = {}) {
  return nn::complete(nn::lower(std::move(graph)), options);
}

// Follows two runs, and notes which tensors still hold their values. A fused layer runs with its
// reader, so its inputs must last until that one's output is written.
testing::AssertionResult keeps_live_tensors(const Plan& plan) {
  std::vector<bool> intact(plan.tensors.size());
  bool placed_well = true;
  const auto write = [&](int index) {
    const Tensor& tensor = plan.tensors[index];
    placed_well = placed_well && tensor.offset % kBindingAlignment == 0 &&
                  tensor.offset + tensor.bytes() <= plan.arena_bytes;
    for (size_t i = 0; i < intact.size(); ++i) {
      const Tensor& other = plan.tensors[i];
      if (other.offset < tensor.offset + tensor.bytes() &&
          tensor.offset < other.offset + other.bytes()) {
        intact[i] = false;
      }
    }
    intact[index] = true;
  };
  for (const Plan::Constant& constant : plan.constants) write(constant.tensor);
  std::ranges::for_each(plan.inputs, write);
  for (int run = 0; run < 2; ++run) {
    std::vector<std::vector<int>> waiting(plan.tensors.size());  // By fused tensor.
    for (const Layer& layer : plan.layers) {
      std::vector<int> sources;
      for (const int index : layer.reads()) {
        if (index == kNoTensor) continue;
        if (plan.tensors[index].fusion == Fusion::none) sources.push_back(index);
        sources.insert(sources.end(), waiting[index].begin(), waiting[index].end());
      }
      if (plan.tensors[layer.output].fusion != Fusion::none) {
        waiting[layer.output] = sources;
        continue;
      }
      for (const int index : layer.reads()) {
        if (index == kNoTensor) continue;
        if (plan.tensors[index].fusion != Fusion::none && plan.tensors[index].stored) write(index);
      }
      write(layer.output);
      for (const int index : sources) {
        if (!intact[index])
          return testing::AssertionFailure() << "tensor " << index << " is lost before it is read";
      }
    }
    for (const int index : plan.outputs) {
      if (!intact[index]) return testing::AssertionFailure() << "output " << index << " is lost";
    }
  }
  if (!placed_well) return testing::AssertionFailure() << "a tensor is unaligned or outside";
  return testing::AssertionSuccess();
}

TEST(Arena, KeepsTheLiveTensorsOfRandomGraphsApart) {
  for (int seed = 0; seed < 300; ++seed) {
    nn::Graph graph = random_graph(seed, seed % 3 == 0 ? 14 : 5);
    for (const char* stage : {"as built", "optimised"}) {
      for (const PlanOptions& options : {PlanOptions{}, PlanOptions{{Fusion::rows}, false, 0},
                                         vulkan::plan_options(vulkan::Precision::fp32),
                                         vulkan::plan_options(vulkan::Precision::fp16)}) {
        ASSERT_TRUE(keeps_live_tensors(planned(graph, options))) << stage << ", seed " << seed;
      }
      nn::optimise(graph);
    }
  }
}

TEST(Arena, AChainNeedsItsInputAndTwoTensors) {
  GraphBuilder build({8, 8, 4});
  int last = build.input();
  for (int i = 0; i < 20; ++i) last = build.conv(last, 4);
  const Plan plan = planned(build.finish({last}));
  EXPECT_EQ(plan.arena_bytes, 3 * plan.tensors[plan.inputs[0]].bytes());
}

TEST(Arena, OfARealModelIsFarSmallerThanItsTensors) {
  for (const char* model : {"selfie_segmentation", "pose_detection", "pose_landmark_heavy"}) {
    CAMEO_NEED_FILE(model_path(model));
    nn::Graph graph = nn::load_model(model_path(model));
    nn::optimise(graph);
    const Plan plan = planned(std::move(graph));
    EXPECT_TRUE(keeps_live_tensors(plan)) << model;
    size_t sum = 0;
    for (const Layer& layer : plan.layers) sum += plan.tensors[layer.output].bytes();
    EXPECT_LT(3 * plan.arena_bytes, sum) << model;
  }
}

}  // namespace
}  // namespace cameo::test
