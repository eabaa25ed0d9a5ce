// Times models and the stages of the usual jobs. Every figure is the median of its runs.
#pragma once

#include <string>
#include <vector>

#include "kernels/nn/graph.h"
#include "kernels/ops/backend.h"
#include "kernels/ops/backends.h"

namespace cameo::command {

// What one inference or one frame asks of a GPU.
struct Work : vulkan::WorkCounters {
  uint64_t submits = 0;
  uint64_t bus_bytes = 0;  // That the host uploads or reads back.
};

struct Timed {
  std::string name;
  double seconds = 0;
  uint64_t multiply_adds = 0;
  uint64_t bytes = 0;        // That its layers read and write, weights included.
  Work work;                 // Its recordings are those from the start to the last run.
  double start_seconds = 0;  // To compile it and get it ready.
  std::vector<Timed> parts;
};

// Times a model. The result's parts are its layers, each by itself.
Timed time_model(Backend& backend, const Counters& counters, const nn::Graph& graph, int runs);

// Times the stages of a 1080p NV12 frame that is on the device already. Their parts are their
// kernels. The whole job comes last. One whose standard model is missing is left out.
std::vector<Timed> time_stages(Backend& backend, const Counters& counters, int runs);

}  // namespace cameo::command
