// What cameoinfer's outputs become: lines of JSON, or the caps of a video.
#pragma once

#include <span>
#include <string>

#include "elements/support/ref.h"
#include "kernels/core/buffer.h"
#include "kernels/infer/graph.h"

namespace cameo {

// A tensor of more than `most` values has none in the line, and stays on its device.
std::string tensors_to_json(guint64 frame, GstClockTime pts, std::span<const infer::Output> outputs,
                            std::span<const BufferPtr> values, size_t most);

// Any picture at the same rate, for the pad on the other side.
Ref<GstCaps> any_picture_like(GstCaps* caps, GstPadDirection given_at);

// Chooses among `allowed` the caps for a picture of `size`: as like the input as they can be, and
// of the same shape on the screen.
Ref<GstCaps> fixate_picture(GstCaps* input, Ref<GstCaps> allowed, Size size);

// Removes the metadata that describes the pixels which the picture has replaced.
void remove_stale_metadata(GstBuffer* picture, bool resized);

}  // namespace cameo
