// Records the matte commands as dispatches.
#pragma once

#include "kernels/core/commands/matte.h"
#include "kernels/vulkan/recorder.h"

namespace cameo::vulkan {

void record(Recorder& recorder, const JoinMask& join);
void record(Recorder& recorder, const SampleArea& sample);
void record(Recorder& recorder, const Watch& watch);
void record(Recorder& recorder, const Smooth& smooth);
void record(Recorder& recorder, const FindPeople& find);
void record(Recorder& recorder, const Denoise& denoise);
void record(Recorder& recorder, const Refine& refine);

}  // namespace cameo::vulkan
