// Writes cameoinfer's outputs as a line of JSON.
#pragma once

#include <gst/gst.h>

#include <span>
#include <string>

#include "kernels/core/buffer.h"
#include "kernels/nn/graph.h"

namespace cameo {

// A tensor of more than `most` values has none in the line, and stays on its device.
std::string tensors_to_json(guint64 frame, GstClockTime pts, std::span<const nn::Output> outputs,
                            std::span<const BufferPtr> values, size_t most);

}  // namespace cameo
