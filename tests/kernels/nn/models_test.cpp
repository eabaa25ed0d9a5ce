// Runs the six real models on every back end.
#include <algorithm>
#include <map>

#include "kernels/nn/model.h"
#include "kernels/nn/network.h"
#include "kernels/nn/passes.h"
#include "kernels/ops/backends.h"
#include "tests/support/checks.h"
#include "tests/support/environment.h"
#include "tests/support/files.h"
#include "tests/support/variants.h"

namespace cameo::test {
namespace {

// Of each output's largest value. Two other fp32 implementations differ by 1.2e-4.
constexpr float kAllowedError = 5e-4F;

constexpr std::array kModels{"selfie_segmentation", "selfie_segmentation_landscape",
                             "pose_detection",      "pose_landmark_lite",
                             "pose_landmark_full",  "pose_landmark_heavy"};

using Outputs = std::map<std::string, std::vector<float>>;

enum class Form { as_read, optimised };

nn::Graph load(const std::string& model, Form form) {
  nn::Graph graph = nn::load_model(model_path(model));
  if (form == Form::optimised) nn::optimise(graph);
  return graph;
}

std::vector<float> scaled(const std::string& model, const std::vector<uint8_t>& codes) {
  const float low = model == "pose_detection" ? -1 : 0;
  std::vector<float> values(codes.size());
  std::transform(codes.begin(), codes.end(), values.begin(),
                 [&](float code) { return low + (1 - low) * code / 255; });
  return values;
}

// The arena starts as NaN, which reaches the outputs if a layer reads what none wrote. None of
// these models keeps a constant there.
Outputs run(Backend& backend, const nn::Graph& graph, const std::vector<float>& input) {
  const nn::Network network(backend, graph);
  std::fill_n(network.arena()->write_floats(), network.arena()->size() / sizeof(float), kNan);
  network.write_input(input);
  backend.submit(network.run());
  Outputs outputs;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    outputs[graph.outputs[i].name] = network.read_output(i);
  }
  return outputs;
}

class ModelTest : public BackendTest {
 protected:
  // It holds any one tensor.
  uint32_t binding_bytes() const override { return 8U << 20U; }

  void SetUp() override {
    for (const char* model : kModels) CAMEO_NEED_FILE(model_path(model));
    BackendTest::SetUp();
  }

  // The disguise changes only where memory lies, which the first few models show well enough.
  static std::span<const char* const> models() {
    return std::span(kModels).first(GetParam().discrete ? 3 : kModels.size());
  }

  // The worst error goes into the test's report.
  static void compare(const std::string& model, const Outputs& actual, const Outputs& expected) {
    ASSERT_EQ(actual.size(), expected.size()) << model;
    float worst = 0;
    for (const auto& [name, wanted] : expected) {
      const std::vector<float>& got = actual.at(name);
      const float largest = largest_magnitude(wanted);
      EXPECT_TRUE(agree(got, wanted, {kAllowedError * largest})) << model << ", " << name;
      for (size_t i = 0; i < std::min(got.size(), wanted.size()); ++i) {
        worst = std::max(worst, std::abs(got[i] - wanted[i]) / largest);
      }
    }
    RecordProperty(model, text(worst));
  }

  void expect_tflite_results(const std::string& model, Form form) {
    const std::string folder = data_path("tensors/" + model);
    Outputs expected;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() != ".f32") continue;
      expected[file.path().stem()] = read_file<float>(file.path());
    }
    const auto input = scaled(model, read_file<uint8_t>(folder + "/input.u8"));
    compare(model, run(backend(), load(model, form), input), expected);
  }
};

using RecordedTensors = ModelTest;

TEST_P(RecordedTensors, OptimisedModelsMatchTflite) {
  CAMEO_NEED_FILE(data_path("tensors"));
  for (const char* model : models()) expect_tflite_results(model, Form::optimised);
}

// Between them, these have every operator.
TEST_P(RecordedTensors, ModelsAsReadMatchTflite) {
  CAMEO_NEED_FILE(data_path("tensors"));
  for (const char* model : {"selfie_segmentation_landscape", "pose_detection"}) {
    expect_tflite_results(model, Form::as_read);
  }
}

CAMEO_RUN_ON(RecordedTensors, all_variants());

using SeededInput = ModelTest;

TEST_P(SeededInput, ModelsMatchTheReference) {
  static std::map<std::string, Outputs> expected;
  for (const std::string model : models()) {
    const nn::Graph graph = load(model, Form::optimised);
    const auto input = scaled(model, Random(1).bytes(graph.shape(graph.input).elements()));
    if (!expected.contains(model)) {
      expected[model] = run(*reference::create_backend(), load(model, Form::as_read), input);
    }
    const Outputs actual = run(backend(), graph, input);
    compare(model, actual, expected[model]);
    if (single_threaded() != nullptr) {
      EXPECT_TRUE(actual == run(*single_threaded(), graph, input)) << model;
    }
  }
}

CAMEO_RUN_ON(SeededInput, fast_variants());

}  // namespace
}  // namespace cameo::test
