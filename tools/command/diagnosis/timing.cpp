#include "tools/command/diagnosis/timing.h"

#include <algorithm>
#include <utility>

#include "kernels/core/error.h"
#include "kernels/core/stopwatch.h"
#include "kernels/nn/model.h"
#include "kernels/ops/common/figure.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/vision/check/meter.h"
#include "kernels/vision/common/landmarker.h"
#include "kernels/vision/common/model_path.h"
#include "kernels/vision/common/warm_up.h"
#include "kernels/vision/detect/search.h"
#include "tools/command/diagnosis/job.h"
#include "tools/command/diagnosis/networks.h"
#include "tools/command/diagnosis/observer.h"

namespace cameo::command {
namespace {

double median(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

uint64_t bytes_moved(const Plan& plan, const Layer& layer) {
  if (const auto* copy = std::get_if<Copy>(&layer.op)) {
    uint64_t bytes = 2 * sizeof(float);
    for (const int extent : copy->extent) bytes *= extent;
    return bytes;
  }
  uint64_t bytes = plan.tensors[layer.output].bytes() + plan.weight_bytes(layer, true);
  for (const int index : layer.reads()) {
    if (index != kNoTensor) bytes += plan.tensors[index].bytes();
  }
  return bytes;
}

Work count_work(const Backend& backend, const Counters& counters,
                const std::function<void()>& run) {
  const auto bus_bytes = [&] { return counters.upload_bytes + counters.readback_bytes; };
  const Work before{vulkan::work_of(backend), counters.submits, bus_bytes()};
  run();
  return {vulkan::work_of(backend) - before, counters.submits - before.submits,
          bus_bytes() - before.bus_bytes};
}

// Runs each command by itself, and sums the times of each kind.
class StageTimer {
 public:
  StageTimer(Backend& inner, const Counters& counters, int runs)
      : inner_(inner),
        counters_(counters),
        recordings_(vulkan::work_of(inner).recordings),
        runs_(runs),
        backend_(inner, [this, &inner](const Command& command) {
          const std::string name = command.name();
          auto kind = std::ranges::find(kinds_, name, &Kind::first);
          if (kind == kinds_.end()) kind = kinds_.emplace(kind, name, std::vector<double>(runs_));
          kind->second[run_] += inner.time(std::span(&command, 1));
        }) {}

  Backend& backend() { return backend_; }

  Timed time(const char* name, const std::function<void()>& work) {
    // The second frame takes other paths than the first.
    run_ = 0;
    work();
    work();
    kinds_.clear();
    for (; run_ < runs_; ++run_) work();
    run_ = 0;
    Timed stage{.name = name};
    if (inner_.gpu()) stage.work = count(work);
    std::vector<double> totals(runs_);
    for (const auto& [kind, seconds] : kinds_) {
      stage.parts.push_back({kind, median(seconds)});
      std::ranges::transform(totals, seconds, totals.begin(), std::plus<>());
    }
    stage.seconds = median(totals);
    return stage;
  }

 private:
  using Kind = std::pair<std::string, std::vector<double>>;

  // A frame as an element submits it, with the barriers between its commands.
  Work count(const std::function<void()>& frame) {
    backend_.set_bypass(true);
    Work work = count_work(inner_, counters_, frame);
    backend_.set_bypass(false);
    const uint64_t earlier = std::exchange(recordings_, vulkan::work_of(inner_).recordings);
    work.recordings = recordings_ - earlier;
    return work;
  }

  const Backend& inner_;
  const Counters& counters_;
  uint64_t recordings_;  // Up to the end of the last stage.
  int runs_;
  int run_ = 0;
  std::vector<Kind> kinds_;
  Observer backend_;
};

// Empty if it is missing.
std::string path_if_found(const char* name) try {
  return vision::model_file(name);
} catch (const Error&) {
  return {};
}

// Goes by the clock, over runs of frames that overlap as a stream's do.
Timed time_job(const char* name, Backend& backend, const Counters& counters, int runs,
               const std::function<void()>& frame) {
  constexpr int kFramesInRun = 3;
  std::vector<double> seconds(runs + 1);
  for (double& each : seconds) {
    Stopwatch watch;
    for (int i = 0; i < kFramesInRun; ++i) frame();
    backend.drain();
    each = watch.lap() / kFramesInRun;
  }
  seconds.erase(seconds.begin());  // It has compiled the shaders.
  Timed job{name, median(seconds)};
  if (backend.gpu()) job.work = count_work(backend, counters, frame);
  return job;
}

}  // namespace

Timed time_model(Backend& backend, const Counters& counters, const nn::Graph& graph, int runs) {
  const uint64_t recordings = vulkan::work_of(backend).recordings;
  Stopwatch watch;
  const nn::Network network(backend, graph);
  const std::array<Command, 1> run{network.run()};
  backend.warm_up([&] { backend.submit(run); });
  Timed model{.name = graph.origin, .start_seconds = watch.lap()};

  network.write_input(figure_tensor(network.input()));
  model.work = count_work(backend, counters, [&] { backend.time(run); });
  std::vector<double> wholes(runs);
  for (double& seconds : wholes) seconds = backend.time(run);
  model.seconds = median(wholes);
  model.work.recordings = vulkan::work_of(backend).recordings - recordings;

  // A GPU cannot time the halves of one dispatch, so it runs each layer by itself.
  PlanOptions options = backend.plan_options();
  if (backend.gpu()) options.fusions.clear();
  const Plan plan = nn::complete(nn::lower(graph), options);
  const nn::Network apart(backend, plan);
  apart.write_input(figure_tensor(apart.input()));
  std::vector<std::vector<double>> layers(plan.layers.size());
  backend.time_layers(*apart.run().program);  // Its shaders may not have run yet.
  for (int i = 0; i < runs; ++i) {
    const std::vector<double> seconds = backend.time_layers(*apart.run().program);
    for (size_t index = 0; index < layers.size(); ++index)
      layers[index].push_back(seconds.at(index));
  }
  for (size_t index = 0; index < layers.size(); ++index) {
    const Layer& layer = plan.layers[index];
    model.parts.push_back({describe_layer(plan, index, graph.operators), median(layers[index]),
                           plan.multiply_adds(layer), bytes_moved(plan, layer)});
    model.multiply_adds += model.parts.back().multiply_adds;
    model.bytes += model.parts.back().bytes;
  }
  return model;
}

std::vector<Timed> time_stages(Backend& backend, const Counters& counters, int runs) {
  constexpr Size kSize = BlurJob::kSize;
  constexpr Size kMaskSize{256, 144};
  const Frame given = figure_frame("NV12", kSize);
  const Frame frame = allocate_frame(given, backend.allocator());
  const Grid grid{backend.allocate(mask_bytes(kMaskSize)), kMaskSize};
  backend.submit(std::array<Command, 2>{
      CopyFrame{given, frame},
      CopyBytes{figure_mask(kMaskSize).buffer, 0, grid.buffer, grid.buffer->size()}});

  StageTimer timer(backend, counters, runs);
  std::vector<Timed> stages;
  const std::string bodies = path_if_found("bodies");
  const std::string faces = path_if_found("faces");
  if (!bodies.empty() && !faces.empty()) {
    vision::Detectors detectors(timer.backend(), {vision::load_detection_model(bodies, {}),
                                                  vision::load_detection_model(faces, {})});
    const vision::View view{frame};
    const vision::Search::Wanted person{0, {0}};
    stages.push_back(timer.time(
        "detect", [&] { vision::Search(detectors, view, person).add_window(Box::of(kSize)); }));
  }
  const std::string selfie = path_if_found("landscape");
  const vision::Model model = selfie.empty() ? vision::Model() : vision::load_segmenter(selfie);
  if (!selfie.empty()) {
    vision::Segmenter segmenter(timer.backend(), {model, model});
    stages.push_back(timer.time("segment", [&] { segmenter.segment(frame, {.smoothing = 0.7}); }));
  }
  if (const std::string path = path_if_found("full"); !path.empty()) {
    vision::Landmarker landmarker(timer.backend(),
                                  vision::as_landmarker(nn::load_model(path), true));
    stages.push_back(timer.time("pose", [&] {
      landmarker.find({frame, kSize, {}}, {{960, 900}, {960, 100}}, std::nullopt);
    }));
  }
  const std::array people{Mask{grid, Affine::stretch(kMaskSize, kSize)}};
  const Frame output = allocate_frame(frame, backend.allocator());
  const vision::Outputs to{output, std::nullopt};
  vision::Compositor compositor(timer.backend());
  stages.push_back(timer.time("composite", [&] { compositor.composite(frame, {people}, {}, to); }));
  vision::Meter meter(timer.backend());
  stages.push_back(
      timer.time("check", [&] { meter.measure(frame, {.stats = true, .luma = true}); }));
  if (selfie.empty()) return stages;

  BlurJob job(backend, model);
  stages.push_back(time_job("job", backend, counters, runs, [&] { job.run(frame, output); }));
  if (const auto gpu = backend.gpu()) {
    const Frame shared = allocate_frame(frame, [&](size_t size) { return gpu->allocate(size); });
    stages.push_back(time_job("job with transfers", backend, counters, runs, [&] {
      backend.submit(CopyFrame{given, frame});
      job.run(frame, shared);
      map_planes(shared, Access::read);
    }));
  }
  return stages;
}

}  // namespace cameo::command
