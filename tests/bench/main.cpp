#include <cstdlib>
#include <exception>
#include <iostream>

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

// The time is the whole process's, because the compositor has a thread of its own.
void add(const char* name, void (*job)(benchmark::State&, const std::string&),
         const std::string& file) {
  benchmark::RegisterBenchmark(name, job, file)
      ->MeasureProcessCPUTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  for (const char* model :
       {"selfie_segmentation", "selfie_segmentation_landscape", "pose_detection",
        "pose_landmark_lite", "pose_landmark_full", "pose_landmark_heavy"}) {
    add(model, cameo::bench::run_model, variable("CAMEO_MODEL_DIR") + "/" + model + ".tflite");
  }
  add("blur_1080p", cameo::bench::run_blur_job, variable("CAMEO_TEST_ASTRONAUT"));
  const size_t jobs = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return jobs > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
