// The caps and the metadata of the video that cameoinfer makes of a model's picture.
#pragma once

#include "kernels/core/geometry.h"
#include "lib/ref.h"

namespace cameo {

// Returns caps of any picture at the same rate, for the pad on the other side.
Ref<GstCaps> any_picture_like(GstCaps* caps, GstPadDirection given_at);

// Chooses among `allowed` the caps for a picture of `size`: as like the input as they can be, and
// of the same shape on the screen.
Ref<GstCaps> fixate_picture(GstCaps* input, Ref<GstCaps> allowed, Size size);

// Removes the metadata that describes the pixels which the picture has replaced.
void remove_stale_metadata(GstBuffer* picture, bool resized);

}  // namespace cameo
