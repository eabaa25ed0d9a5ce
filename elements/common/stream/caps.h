// Converts between GStreamer's caps and Cameo's description of a frame.
#pragma once

#include <gst/video/video.h>

#include "lib/frame_view.h"

namespace cameo {

// Throws unless the caps are fixed and supported.
VideoInfo parse_caps(const GstCaps* caps);

// Every size and format that the elements take, the everyday formats first. The caller owns the
// result.
GstCaps* picture_caps();
// Returns the same sizes in GRAY8 alone.
GstCaps* gray_caps();

// Returns the same fixed caps, with the colorimetry spelled out if stock elements would misread it.
Ref<GstCaps> with_clear_colorimetry(GstCaps* caps);

}  // namespace cameo
