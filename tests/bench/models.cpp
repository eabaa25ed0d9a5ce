#include <random>
#include <utility>
#include <vector>

#include "kernels/cpu/cpu.h"
#include "kernels/infer/network.h"
#include "kernels/infer/passes.h"
#include "kernels/infer/tflite_reader.h"
#include "tests/bench/bench.h"

namespace cameo::bench {

void run_model(benchmark::State& state, const std::string& path) {
  infer::Graph graph = infer::read_model(path);
  infer::optimise(graph);
  const auto backend = cpu::create_backend(1);
  const infer::Network network(*backend, std::move(graph));

  std::vector<float> input(network.input().elements());
  std::minstd_rand random;
  std::uniform_real_distribution<float> unit;
  for (float& value : input) value = unit(random);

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
  for ([[maybe_unused]] auto iteration : state) infer_once();
  state.SetLabel(backend->device_name());
}

}  // namespace cameo::bench
