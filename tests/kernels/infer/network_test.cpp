// Lowering, the arena, and whole graphs on every back end.
#include "kernels/infer/network.h"

#include "kernels/infer/arena.h"
#include "kernels/infer/passes.h"
#include "kernels/infer/tflite_reader.h"
#include "kernels/reference/reference.h"
#include "tests/kernels/infer/graphs.h"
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
    infer::Graph graph = random_graph(seed);
    const auto input = random_input(graph);
    const auto expected = evaluate(*reference::create_backend(), graph, input);
    infer::optimise(graph);
    const auto actual = evaluate(backend(), graph, input);
    // Some twenty layers, each with a few roundings of values up to about 8.
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(agree(actual[i], expected[i], {20 * 4 * 8 * kEpsilon})) << "output " << i;
    }
  });
}

CAMEO_RUN_ON(Networks, all_variants());

TEST(Network, RefusesToPassTheMemoryLimit) {
  GraphBuilder build({512, 512, 4});
  const infer::Graph graph = build.finish({build.activate(build.input(), Activation::relu)});
  const auto backend = reference::create_backend();
  EXPECT_TRUE(refuses([&] { infer::Network(*backend, graph, {.memory_bytes = 7U << 20U}); },
                      Fault::memory, {graph.origin, "8 MB", "7 MB"}));
  EXPECT_EQ(infer::Network(*backend, graph, {.memory_bytes = 8U << 20U}).arena()->size(),
            8U << 20U);
}

TEST(Network, RefusesAnInputOfAnotherSize) {
  GraphBuilder build({2, 2, 3});
  const infer::Network network(*reference::create_backend(),
                               build.finish({build.mean(build.input())}));
  EXPECT_TRUE(refuses([&] { network.write_input(counting(11)); }, Fault::internal));
}

infer::Lowered planned(infer::Graph graph) {
  infer::Lowered network = infer::lower(std::move(graph));
  infer::plan_arena(network);
  return network;
}

// Follows two runs, and notes which tensors still hold their values.
testing::AssertionResult keeps_live_tensors(const infer::Lowered& network) {
  const Plan& plan = network.plan;
  std::vector<bool> intact(plan.tensors.size());
  bool placed_well = true;
  const auto write = [&](int index) {
    const Tensor& tensor = plan.tensors[index];
    placed_well = placed_well && tensor.offset % kTensorAlignment == 0 &&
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
  for (const infer::Constant& constant : network.constants) write(constant.tensor);
  write(network.input);
  for (int run = 0; run < 2; ++run) {
    for (const Layer& layer : plan.layers) {
      write(layer.output);
      for (const int index : layer.reads()) {
        if (index != kNoTensor && !intact[index]) {
          return testing::AssertionFailure() << "tensor " << index << " is lost before it is read";
        }
      }
    }
    for (const int index : network.outputs) {
      if (!intact[index]) return testing::AssertionFailure() << "output " << index << " is lost";
    }
  }
  if (!placed_well) return testing::AssertionFailure() << "a tensor is unaligned or outside";
  return testing::AssertionSuccess();
}

TEST(Arena, KeepsTheLiveTensorsOfRandomGraphsApart) {
  for (int seed = 0; seed < 300; ++seed) {
    infer::Graph graph = random_graph(seed);
    ASSERT_TRUE(keeps_live_tensors(planned(graph))) << "seed " << seed;
    infer::optimise(graph);
    ASSERT_TRUE(keeps_live_tensors(planned(graph))) << "optimised, seed " << seed;
  }
}

TEST(Arena, AChainNeedsItsInputAndTwoTensors) {
  GraphBuilder build({8, 8, 4});
  int last = build.input();
  for (int i = 0; i < 20; ++i) last = build.conv(last, 4);
  const infer::Lowered network = planned(build.finish({last}));
  EXPECT_EQ(network.plan.arena_bytes, 3 * network.plan.tensors[network.input].bytes());
}

TEST(Arena, OfARealModelIsFarSmallerThanItsTensors) {
  for (const char* model : {"selfie_segmentation", "pose_detection", "pose_landmark_heavy"}) {
    CAMEO_NEED_FILE(model_path(model));
    infer::Graph graph = infer::read_model(model_path(model));
    infer::optimise(graph);
    const infer::Lowered network = planned(std::move(graph));
    EXPECT_TRUE(keeps_live_tensors(network)) << model;
    size_t sum = 0;
    for (const Layer& layer : network.plan.layers)
      sum += network.plan.tensors[layer.output].bytes();
    EXPECT_LT(3 * network.plan.arena_bytes, sum) << model;
  }
}

}  // namespace
}  // namespace cameo::test
