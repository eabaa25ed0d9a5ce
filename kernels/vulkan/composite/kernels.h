// Records the composite commands as dispatches.
#pragma once

#include "kernels/core/commands/composite.h"
#include "kernels/vulkan/recorder.h"

namespace cameo::vulkan {

void record(Recorder& recorder, const Enlarge& enlarge);
void record(Recorder& recorder, const ReadKey& key);
void record(Recorder& recorder, const Shrink& shrink);
void record(Recorder& recorder, const Blur& blur);
void record(Recorder& recorder, const Mosaic& mosaic);
void record(Recorder& recorder, const Blend& blend);
void record(Recorder& recorder, const Convert& convert);

}  // namespace cameo::vulkan
