// How networks run on Vulkan: fused layers, barriers, shared weights, and fp16.
#include <algorithm>
#include <cmath>
#include <map>
#include <thread>

#include "kernels/gpu/device.h"
#include "kernels/nn/model.h"
#include "kernels/nn/network.h"
#include "kernels/nn/passes.h"
#include "kernels/ops/backends.h"
#include "kernels/ops/frames/commands.h"
#include "tests/kernels/nn/graphs.h"
#include "tests/support/checks.h"
#include "tests/support/environment.h"
#include "tests/support/files.h"
#include "tests/support/variants.h"

namespace cameo::test {
namespace {

using vulkan::Precision;
using vulkan::WorkCounters;

nn::Graph optimised(nn::Graph graph) {
  nn::optimise(graph);
  return graph;
}

WorkCounters run(Backend& backend, const std::vector<Command>& commands) {
  const WorkCounters before = vulkan::work_of(backend);
  backend.submit(commands);
  return vulkan::work_of(backend) - before;
}

// Spare floats may hold anything.
std::vector<float> values_of(const Tensor& tensor, Buffer& arena) {
  std::vector<float> values;
  const float* from = arena.read_floats() + tensor.offset / sizeof(float);
  for (int pixel = 0; pixel < tensor.pixels(); ++pixel, from += tensor.pitch) {
    values.insert(values.end(), from, from + tensor.channels);
  }
  return values;
}

class Networks : public BackendTest {
 protected:
  uint32_t binding_bytes() const override { return 1U << 20U; }

  std::unique_ptr<Backend> in_halves() const {
    return vulkan::create_backend(*backend().gpu(), nullptr, Precision::fp16);
  }

  // With tensors that share memory, the outputs must be right. With a place for each, all must be.
  void expect_dispatches(uint64_t expected, const nn::Graph& graph) const {
    const auto judge = reference::create_backend();
    for (const bool spread : {false, true}) {
      SCOPED_TRACE(spread ? "spread" : "shared");
      Plan lowered = nn::lower(graph);
      for (const Layer& layer : lowered.layers) {
        if (spread) lowered.outputs.push_back(layer.output);
      }
      const nn::Network actual(backend(), nn::complete(lowered, backend().plan_options()));
      const nn::Network wanted(*judge, nn::complete(lowered, judge->plan_options()));
      actual.write_input(random_input(graph));
      wanted.write_input(random_input(graph));
      EXPECT_EQ(run(backend(), {actual.run()}).dispatches, expected);
      run(*judge, {wanted.run()});
      for (size_t i = 0; i < lowered.outputs.size(); ++i) {
        EXPECT_TRUE(agree(values_of(actual.outputs()[i], *actual.arena()),
                          values_of(wanted.outputs()[i], *wanted.arena()), {2e-5F, 2e-5F}))
            << "tensor " << lowered.outputs[i];
      }
    }
  }
};

CAMEO_RUN_ON(Networks, gpu_variants());

TEST_P(Networks, TwoPointwiseLayersOfFewPixelsAreOneDispatch) {
  GraphBuilder build({3, 2, 37});
  const int squeezed = build.activate(build.conv(build.input(), 22), Activation::clip, {-1, 2});
  const int gate = build.activate(build.conv(squeezed, 267), Activation::logistic);
  expect_dispatches(2, optimised(build.finish({build.conv(gate, 8, 2)})));
}

TEST_P(Networks, ADepthwiseAndAPointwiseLayerOfFewPixelsAreOneDispatch) {
  GraphBuilder build({7, 9, 270});
  int last = build.depthwise(build.pad(build.input(), {1, 1}, {1, 0, 0}), 3, 2);
  last = build.conv(build.activate(last, Activation::relu6), 280);
  const int inner = build.conv(build.depthwise(build.pad(last, {1, 1}, {2, 2, 0}), 3), 280);
  expect_dispatches(2, optimised(build.finish({build.add(inner, last)})));
}

TEST_P(Networks, AResizedResidualTakesNoDispatch) {
  GraphBuilder build({11, 13, 8});
  const int small = build.conv(build.input(), 8, 3, 2);
  const int large = build.activate(build.resize(small, 11, 13), Activation::relu6);
  const int gated = build.multiply(build.input(), build.mean(small));
  const int sum = build.add(gated, large);
  expect_dispatches(4, optimised(build.finish({build.conv(sum, 8, 3)})));
}

TEST_P(Networks, ACopyOfAResultTakesNoDispatch) {
  GraphBuilder build({5, 7, 6});
  const auto conv = [&](int channels) { return build.conv(build.input(), channels); };
  const int packed = conv(39);
  const int blocks = build.depth_to_space(conv(27), 3);
  const int flat = build.reshape(conv(6), {1, 105, 2});
  const int joined = build.concat(2, {conv(3), conv(5)});
  const int padded = build.pad(conv(2), {1, 2, 1}, {3, 2, 2});
  expect_dispatches(6, build.finish({packed, blocks, flat, joined, padded}));
}

TEST_P(Networks, AnOutputBetweenFusedLayersIsStillStored) {
  GraphBuilder build({2, 2, 8});
  const int between = build.conv(build.input(), 12);
  const int source = build.conv(build.input(), 16, 2);
  expect_dispatches(
      2, build.finish({between, build.conv(between, 4), source, build.depth_to_space(source, 2)}));
}

TEST_P(Networks, AResultWithTwoReadersOrAPartOfItIsNotFused) {
  GraphBuilder build({2, 3, 4});
  const int shared = build.conv(build.input(), 4);
  const nn::Move last_row{{{3, {1, 0}, {1, 0}}, {4, {0, 1}, {0, 1}}}, {3, 0}};
  const int cropped = build.graph.add_node({build.conv(shared, 4)}, {1, 3, 4}, last_row);
  expect_dispatches(4, build.finish({cropped, build.conv(shared, 8)}));
}

// Unfused, the second and the fourth tensor have one place. The pair needs both at once.
TEST_P(Networks, AFusedInputMovesOutOfItsOutputsWay) {
  GraphBuilder build({5, 5, 32});
  const int first = build.conv(build.input(), 32, 2);
  const nn::Graph graph =
      build.finish({build.conv(build.depthwise(build.pad(first, {1, 1}, {2, 2, 0}), 3), 32)});
  const auto share_a_place = [&](const PlanOptions& options) {
    const Plan plan = nn::complete(nn::lower(optimised(graph)), options);
    EXPECT_EQ(backend().memory_for(plan), plan.arena_bytes + plan.weight_bytes(true));
    return plan.tensors[plan.layers[0].output].offset == plan.tensors[plan.layers[2].output].offset;
  };
  ASSERT_TRUE(share_a_place({}));
  EXPECT_FALSE(share_a_place(backend().plan_options()));
  expect_dispatches(2, optimised(graph));
}

// Each pair is the input and the output of a layer. Tensors have 256 bytes.
Plan plan_of(const std::vector<std::pair<int, int>>& layers) {
  Plan plan;
  for (; plan.tensors.size() < 6; plan.arena_bytes += kBindingAlignment) {
    plan.tensors.push_back({{4, 4, 4}, 4, plan.arena_bytes});
  }
  for (const auto& [input, output] : layers) {
    plan.layers.push_back({{.input = input, .output = output}, Elementwise{}});
  }
  return plan;
}

TEST_P(Networks, BarriersStandOnlyBetweenDependentDispatches) {
  const auto barriers = [&](const std::vector<std::pair<int, int>>& layers) {
    return run(backend(), {RunProgram{backend().compile(plan_of(layers))}}).barriers;
  };
  EXPECT_EQ(barriers({{0, 1}, {0, 2}, {3, 4}, {0, 5}}), 0U);
  EXPECT_EQ(barriers({{0, 1}, {1, 2}, {2, 3}}), 2U);
  EXPECT_EQ(barriers({{0, 1}, {0, 2}, {1, 3}, {2, 4}}), 1U);
  EXPECT_EQ(barriers({{0, 1}, {2, 0}}), 1U);  // A write after a read.
  EXPECT_EQ(barriers({{0, 1}, {2, 1}}), 1U);  // A write after a write.
}

TEST_P(Networks, BarriersStandOnlyBetweenDependentCommands) {
  const RunProgram one{backend().compile(plan_of({{0, 1}}))};
  const RunProgram other{backend().compile(plan_of({{0, 1}}))};
  const BufferPtr results = backend().allocate(64);
  const auto fetch = [&](size_t to) {
    return CopyBytes{one.program->arena(), 256, results, 12, to};
  };
  EXPECT_EQ(run(backend(), {one, other}).barriers, 0U);
  EXPECT_EQ(run(backend(), {one, fetch(0), fetch(12), fetch(24), other}).barriers, 1U);
  EXPECT_EQ(run(backend(), {fetch(0), fetch(8)}).barriers, 1U);
}

TEST_P(Networks, AreRecordedOnceAndTheirBytesAreCounted) {
  const RunProgram network{backend().compile(plan_of({{0, 1}, {1, 2}, {2, 3}}))};
  backend().warm_up([&] { run(backend(), {network}); });
  for (int frame = 0; frame < 5; ++frame) run(backend(), {network});
  const WorkCounters work = vulkan::work_of(backend());
  EXPECT_EQ(work.recordings, 1U);
  EXPECT_EQ(work.recorded, 0U);
  EXPECT_EQ(work.dispatches, 5U * 3);
  EXPECT_EQ(work.bytes, 5U * 3 * 2 * 256);
}

nn::Graph one_layer(int seed) {
  GraphBuilder build({6, 6, 15}, seed);
  return build.finish({build.conv(build.input(), 16)});
}

TEST_P(Networks, StreamsShareEqualWeightsForAsLongAsOneNeedsThem) {
  constexpr size_t kBytes = sizeof(float) * (16 + 1) * 16;
  SharedBytes& held = vulkan::device_of(*backend().gpu()).shared_bytes();
  const auto expect_right = [&](Backend& stream, const nn::Graph& graph) {
    const std::vector<float> input = random_input(graph);
    EXPECT_TRUE(agree(evaluate(stream, graph, input)[0], evaluate(graph, input), {2e-5F}));
  };
  {
    std::optional<nn::Network> first(std::in_place, backend(), one_layer(1));
    const auto sibling = create_sibling();
    const nn::Network second(*sibling, one_layer(1));
    EXPECT_EQ(held.size(), kBytes);
    first.reset();
    const nn::Network different(backend(), one_layer(2));
    EXPECT_EQ(held.size(), 2 * kBytes);

    std::vector<std::jthread> streams;
    for (const int seed : {1, 2, 3, 3}) {
      streams.emplace_back([&, seed] { expect_right(*create_sibling(), one_layer(seed)); });
    }
  }
  EXPECT_EQ(held.size(), 0U);
}

// Multiplies each channel by `weight`, and then by 1 several times. The first products lie in fp16,
// and the last one that is passed on in a rounded float.
nn::Graph scaling(float weight) {
  nn::Graph graph{"scaling.tflite"};
  int last = graph.input = graph.add_value({1, 1, 4});
  for (const float factor : {weight, 1.0F, 1.0F, 1.0F}) {
    last = graph.add_node({last}, {1, 1, 4},
                          Depthwise{{}, std::vector(4, factor), std::vector(4, 0.0F)});
  }
  graph.outputs.push_back({{"scaled"}, last});
  return graph;
}

// fp16 has steps of 2^-10 from 1 to 2, and ends at 65504.
TEST_P(Networks, Fp16RoundsTensorsAndWeightsToTheNearest) {
  const auto halves = in_halves();
  const std::vector<float> input{1 + 0x3p-12F, -1 - 0x1p-12F, 1e6F, -1e6F};
  EXPECT_TRUE(agree(evaluate(*halves, scaling(1), input)[0],
                    std::vector{1 + 0x1p-10F, -1.0F, 65504.0F, -65504.0F}));
  EXPECT_TRUE(agree(evaluate(backend(), scaling(1), input)[0], input));

  const std::vector<float> large(4, 1024);
  for (const auto& [weight, nearest] : {std::pair{1 + 0x3p-12F, 1 + 0x1p-10F},
                                        {-2 + 0x1p-12F, -2.0F},
                                        {0x1p-14F, 0x1p-14F},
                                        {0.0F, 0.0F}}) {
    EXPECT_TRUE(
        agree(evaluate(*halves, scaling(weight), large)[0], std::vector(4, 1024 * nearest)));
  }
}

TEST_P(Networks, Fp16RefusesAWeightThatItCannotHold) {
  EXPECT_TRUE(refuses([&] { nn::Network(*in_halves(), scaling(70'000)); }, Fault::settings,
                      {"scaling.tflite", "70000", "65504", "fp32"}));
}

nn::Graph standard_model(const std::string& name) {
  return optimised(nn::load_model(model_path(name)));
}

// What these count and measure is the same on any driver, so the quicker one runs them.
using StandardModels = BackendTest;
CAMEO_RUN_ON(StandardModels, std::vector{driver_variants().front()});

TEST_P(StandardModels, StayWithinTheirDispatches) {
  for (const auto& [name, most] : {std::pair{"selfie_segmentation", 60U},
                                   {"selfie_segmentation_landscape", 60U},
                                   {"pose_landmark_full", 100U}}) {
    CAMEO_NEED_FILE(model_path(name));
    const nn::Graph graph = standard_model(name);
    const nn::Network network(backend(), graph);
    network.write_input(random_input(graph));
    const uint64_t dispatches = run(backend(), {network.run()}).dispatches;
    EXPECT_LE(dispatches, most) << name;
    EXPECT_GE(2 * dispatches, graph.nodes.size()) << name;
  }
}

// A model's results in fp16 on its recorded picture, beside TensorFlow Lite's in fp32.
class HalfRun {
 public:
  HalfRun(Backend& backend, const std::string& model, float black = 0)
      : model_(model), folder_(data_path("tensors/" + model + "/")) {
    const nn::Graph graph = standard_model(model);
    std::vector<float> input;
    for (const uint8_t code : read_file<uint8_t>(folder_ + "input.u8")) {
      input.push_back(black + (1 - black) * code / 255);
    }
    const nn::Network network(backend, graph);
    network.write_input(input);
    run(backend, {network.run()});
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      outputs_[graph.outputs[i].name] = network.read_output(i);
    }
  }

  std::vector<float> recorded(const std::string& output) const {
    return read_file<float>(folder_ + output + ".f32");
  }

  // In codes of 8 bits.
  void expect_mask(const std::string& output, bool logits, float most, float most_mean) const {
    const auto code = [&](float value) {
      return 255 * (logits ? 1 / (1 + std::exp(-value)) : value);
    };
    const std::vector<float> wanted = recorded(output);
    std::vector<float> errors(wanted.size());
    float mean = 0;
    for (size_t i = 0; i < wanted.size(); ++i) {
      errors[i] = std::abs(code(outputs_.at(output).at(i)) - code(wanted[i]));
      mean += errors[i] / wanted.size();
    }
    expect("codes", largest_magnitude(errors), most);
    expect("mean codes", mean, most_mean);
  }

  // In pixels of the model's input.
  void expect_points(size_t first, size_t count, size_t stride, float most) const {
    const std::vector<float> wanted = recorded("Identity");
    const std::vector<float>& got = outputs_.at("Identity");
    float largest = 0;
    for (size_t i = first; i < first + count * stride; i += stride) {
      const float error = std::hypot(got.at(i) - wanted.at(i), got.at(i + 1) - wanted.at(i + 1));
      if (!std::islessequal(error, largest)) largest = error;
    }
    expect("pixels", largest, most);
  }

 private:
  void expect(const char* unit, float error, float most) const {
    EXPECT_LE(error, most) << model_ << ", " << unit;
    testing::Test::RecordProperty(text(model_, ", ", unit), text(error));
  }

  std::string model_;
  std::string folder_;
  std::map<std::string, std::vector<float>> outputs_;
};

// No rule gives a network's error, so the limits hold that of docs/performance.md from doubling.
TEST_P(StandardModels, StayCloseToTfliteInFp16) {
  CAMEO_NEED_FILE(data_path("tensors"));
  CAMEO_NEED_FILE(model_path("pose_landmark_heavy"));
  const auto halves = vulkan::create_backend(*backend().gpu(), nullptr, Precision::fp16);
  HalfRun(*halves, "selfie_segmentation").expect_mask("activation_10", false, 8, 0.02F);
  HalfRun(*halves, "selfie_segmentation_landscape").expect_mask("segment_back", false, 8, 0.02F);

  // The best anchor's row has a box, and then four points.
  const HalfRun detector(*halves, "pose_detection", -1);
  const std::vector<float> scores = detector.recorded("Identity_1");
  detector.expect_points(12 * (std::ranges::max_element(scores) - scores.begin()) + 4, 4, 2, 0.05F);

  for (const char* size : {"lite", "full", "heavy"}) {
    const HalfRun landmarks(*halves, text("pose_landmark_", size));
    landmarks.expect_points(0, 33, 5, 0.5F);
    landmarks.expect_mask("Identity_2", true, 100, 0.06F);
  }
}

}  // namespace
}  // namespace cameo::test
