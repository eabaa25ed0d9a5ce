#include <random>
#include <utility>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/nn/model.h"
#include "kernels/nn/network.h"
#include "kernels/nn/passes.h"
#include "kernels/ops/backends.h"
#include "tests/bench/bench.h"

namespace cameo::bench {

namespace {

nn::Graph load(const std::string& path) {
  nn::Graph graph = nn::load_model(path);
  nn::optimise(graph);
  return graph;
}

double multiply_adds(const std::string& path) {
  const Plan plan = nn::lower(load(path));
  uint64_t total = 0;
  for (const Layer& layer : plan.layers) total += plan.multiply_adds(layer);
  return static_cast<double>(total);
}

std::vector<float> random_input(const nn::Network& network) {
  std::vector<float> input(network.input().elements());
  std::minstd_rand random;
  std::uniform_real_distribution<float> unit;
  for (float& value : input) value = unit(random);
  return input;
}

}  // namespace

void run_model(benchmark::State& state, const std::string& path) {
  const auto backend = cpu::create_backend(1);
  const nn::Network network(*backend, load(path));
  const std::vector<float> input = random_input(network);
  const Command commands[] = {network.run()};
  const auto infer_once = [&] {
    network.write_input(input);
    backend->submit(commands);
    for (size_t index = 0; index < network.outputs().size(); ++index) {
      std::vector<float> output = network.read_output(index);
      benchmark::DoNotOptimize(output);
    }
  };
  infer_once();  // Touches the arena's pages.
  time_frames(state, infer_once);
  state.SetLabel(backend->device_name());
  state.counters["multiply_adds"] = multiply_adds(path);
}

void run_model_on_gpu(benchmark::State& state, const std::string& path) {
  static const auto kGpu = vulkan::open_gpu("");
  const auto counters = std::make_shared<Counters>();
  const auto backend = vulkan::create_backend(*kGpu, counters);
  const nn::Network network(*backend, load(path));
  network.write_input(random_input(network));
  const auto infer_once = [&] {
    backend->submit(network.run());
    backend->drain();
  };
  infer_once();
  state.counters["dispatches"] = static_cast<double>(counters->dispatches);
  for ([[maybe_unused]] auto iteration : state) infer_once();
  state.SetLabel(text(backend->device_name(), ", ", backend->driver_name()));
}

}  // namespace cameo::bench
