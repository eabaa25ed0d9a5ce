#include <cstdlib>
#include <exception>
#include <iostream>
#include <string_view>

#include "kernels/core/error.h"
#include "tests/bench/bench.h"

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) {
    throw cameo::Error(cameo::Fault::settings, name, " is not set. Use tests/bench/run.");
  }
  return value;
}

// On the CPU the time is the whole process's, because the compositor has a thread of its own.
template <class... Arguments>
void add(bool on_gpu, const std::string& name, const Arguments&... arguments) {
  auto* added = benchmark::RegisterBenchmark(name.c_str(), arguments...);
  added->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond);
  if (on_gpu) added->UseRealTime();
}

void add_jobs(bool on_gpu) {
  using namespace cameo::bench;
  for (const char* model :
       {"selfie_segmentation", "selfie_segmentation_landscape", "pose_detection",
        "pose_landmark_lite", "pose_landmark_full", "pose_landmark_heavy"}) {
    add(on_gpu, model, on_gpu ? run_model_on_gpu : run_model,
        cameo::text(variable("CAMEO_MODEL_DIR"), "/", model, ".tflite"));
  }
  const std::string where = on_gpu ? " backend=vulkan" : " backend=cpu threads=1";
  const std::string segment = "cameosegment model=landscape" + where;
  const std::string composite = " ! cameocomposite mode=blur" + where;
  const std::string picture = variable("CAMEO_TEST_ASTRONAUT");
  for (const auto& [name, chain] :
       {std::pair<std::string, std::string>{"blur_1080p", segment + composite},
        {"plain_blur_1080p",
         cameo::text(segment, " zoom=false smoothing=0", composite, " refine=false")},
        {"check_1080p", "cameocheck" + where}}) {
    add(on_gpu, name, run_chain, picture, chain, Frames::in_system_memory);
    if (on_gpu) add(on_gpu, name + "_resident", run_chain, picture, chain, Frames::on_gpu);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 4 && std::string_view(argv[1]) == "--first-frames") {
    cameo::bench::print_first_frames(argv[2], argv[3]);
    return EXIT_SUCCESS;
  }
  benchmark::Initialize(&argc, argv);
  const bool on_gpu = argc == 2 && std::string_view(argv[1]) == "--vulkan";
  if (!on_gpu && benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  add_jobs(on_gpu);
  const size_t jobs = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return jobs > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
