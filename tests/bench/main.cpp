#include <cstdlib>
#include <ctime>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string_view>
#include <vector>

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

using namespace cameo::bench;

// On the CPU the time is the whole process's, because elements have worker threads.
template <class... Arguments>
void add(bool on_gpu, const std::string& name, const Arguments&... arguments) {
  auto* added = benchmark::RegisterBenchmark(name.c_str(), arguments...);
  added->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond);
  if (on_gpu) added->UseRealTime();
}

std::string blur(const std::string& where) {
  return cameo::text("cameosegment model=landscape", where, " ! cameocomposite mode=blur", where);
}

// Those that only the CPU's targets need.
void add_cpu_jobs(const std::string& frames, const std::string& where) {
  const auto add_chain = [&](const std::string& name, const Chain& chain) {
    add(false, name, run_chain, frames, chain);
  };
  add_chain("blur_2160p", {.elements = blur(where), .size = k2160p});
  add_chain("blur_1080p_4_people",
            {.elements = cameo::text("cameosegment", where, " ! cameocomposite mode=blur", where),
             .scene = "room"});
  add_chain("blur_1080p_v210", {.elements = blur(where), .format = "v210"});
  add_chain("blur_1080p_p010", {.elements = blur(where), .format = "P010_10LE"});
  add_chain("segment_1080p", {"cameosegment model=landscape" + where});
  add_chain("blur_1080p_2_threads", {blur(" backend=cpu threads=2")});
  add_chain("blur_1080p_1_stream", {blur(" backend=cpu")});
  add_chain("blur_1080p_8_streams", {.elements = blur(" backend=cpu"), .streams = 8});
  add_chain("identity_1080p", {"identity ! identity"});
  for (const char* model : {"lite", "full"}) {
    add_chain(cameo::text("pose_", model, "_1080p"),
              {cameo::text("cameopose name=pose model=", model, where), "squats"});
  }
  add(false, "peak", run_peak);
  add(false, "copy_1080p", run_frame_copy, k1080p);
  add(false, "copy_2160p", run_frame_copy, k2160p);
}

void add_jobs(bool on_gpu) {
  const auto run = on_gpu ? run_model_on_gpu : run_model;
  using Files = std::filesystem::directory_iterator;
  for (const auto& file : Files(variable("CAMEO_MODEL_DIR"))) {
    if (file.path().extension() == ".tflite")
      add(on_gpu, file.path().stem(), run, file.path().string());
  }
  for (const auto& file : Files(variable("CAMEO_TEST_DATA") + "/models"))
    add(on_gpu, file.path().filename(), run, file.path().string());
  const std::string where = on_gpu ? " backend=vulkan" : " backend=cpu threads=1";
  const std::string frames = variable("CAMEO_BENCH_FRAMES");
  for (const auto& [name, elements] :
       {std::pair<std::string, std::string>{"blur_1080p", blur(where)},
        {"plain_blur_1080p", cameo::text("cameosegment model=landscape zoom=false smoothing=0",
                                         where, " ! cameocomposite mode=blur refine=false", where)},
        {"check_1080p", "cameocheck" + where}}) {
    add(on_gpu, name, run_chain, frames, Chain{elements});
    if (on_gpu) {
      add(on_gpu, name + "_resident", run_chain, frames,
          Chain{.elements = elements, .place = Frames::on_gpu});
    }
  }
  if (!on_gpu) add_cpu_jobs(frames, where);
}

}  // namespace

void cameo::bench::time_frames(benchmark::State& state, const std::function<void()>& frame) {
  std::vector<std::clock_t> marks{std::clock()};
  for ([[maybe_unused]] auto iteration : state) {
    frame();
    marks.push_back(std::clock());
  }
  const char* path = std::getenv("CAMEO_BENCH_TIMES");
  if (path == nullptr) return;
  std::ofstream times(path);
  for (size_t i = 1; i < marks.size(); ++i)
    times << 1000.0 * static_cast<double>(marks[i] - marks[i - 1]) / CLOCKS_PER_SEC << '\n';
}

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
