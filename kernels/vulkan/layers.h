// Records the layers of a network as dispatches.
#pragma once

#include <vector>

#include "kernels/vulkan/recorder.h"
#include "kernels/vulkan/schedule.h"

namespace cameo::vulkan {

// A schedule with its memory on a device.
struct Network {
  Schedule schedule;
  BufferPtr arena;
  std::vector<Range> constants;  // Of each layer.
};

// One of the schedule's steps, or any layer by itself.
void record(Recorder& recorder, const Network& network, const Step& step);

}  // namespace cameo::vulkan
