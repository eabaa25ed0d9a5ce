// Between GStreamer's caps and Cameo's description of a frame.
#pragma once

#include <gst/video/video.h>

#include "lib/frame_view.h"

namespace cameo {

// Throws unless the caps are fixed and supported.
VideoInfo parse_caps(const GstCaps* caps);

// Every size and format that the elements take, the everyday formats first. The caller owns the
// result.
GstCaps* picture_caps();
// The same sizes in GRAY8 alone.
GstCaps* gray_caps();

// The same fixed caps. If stock elements would misread their colorimetry, it is spelled out.
Ref<GstCaps> with_clear_colorimetry(GstCaps* caps);

}  // namespace cameo
