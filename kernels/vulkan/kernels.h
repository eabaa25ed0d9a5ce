// Records the kernels for frames as dispatches. All buffers are on the recorder's device.
#pragma once

#include "kernels/core/commands/frames.h"
#include "kernels/core/recycler.h"
#include "kernels/vulkan/images.h"
#include "kernels/vulkan/recorder.h"

namespace cameo::vulkan {

void record(Recorder& recorder, const CopyFrame& copy);
void record(Recorder& recorder, const SampleRegion& sample);
void record(Recorder& recorder, const ConvertColours& convert);
void record(Recorder& recorder, const RefinePoints& refine);
void record(Recorder& recorder, const Paint& paint);
// The strokes reach the GPU in `scratch`.
void record(Recorder& recorder, const Draw& draw, Recycler& scratch);

// A frame whose layout an image transfer cannot address passes through `scratch`.
void record_read(Recorder& recorder, std::span<const Image> from, const Frame& to,
                 Recycler& scratch);
void record_write(Recorder& recorder, const Frame& from, std::span<const Image> to,
                  Recycler& scratch);

}  // namespace cameo::vulkan
