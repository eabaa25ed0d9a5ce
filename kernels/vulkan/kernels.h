// Records each of Cameo's kernels as dispatches. All buffers are on the recorder's device.
#pragma once

#include "kernels/core/commands/frames.h"
#include "kernels/core/plan.h"
#include "kernels/core/recycler.h"
#include "kernels/vulkan/images.h"
#include "kernels/vulkan/recorder.h"

namespace cameo::vulkan {

// What a layer's shader reads besides tensors.
std::vector<float> constants_of(const Plan& plan, const Layer& layer);
// Needs none of the layer's own weights.
void record(Recorder& recorder, const Plan& plan, const Layer& layer, const BufferPtr& arena,
            const Range& constants);

void record(Recorder& recorder, const CopyFrame& copy);
void record(Recorder& recorder, const Sample& sample);
void record(Recorder& recorder, const SampleRegion& sample);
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
