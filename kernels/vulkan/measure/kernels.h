// Records the measuring commands as dispatches.
#pragma once

#include "kernels/core/commands/measure.h"
#include "kernels/vulkan/recorder.h"

namespace cameo::vulkan {

void record(Recorder& recorder, const Survey& survey);
void record(Recorder& recorder, const Fingerprint& print);
void record(Recorder& recorder, const CountChanges& changes);
void record(Recorder& recorder, const SurveyMask& survey);

}  // namespace cameo::vulkan
