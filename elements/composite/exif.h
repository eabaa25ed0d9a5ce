// The orientation that a camera notes in a picture's file. GStreamer's decoders ignore it.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string_view>

namespace cameo {

// What turns a JPEG or PNG file upright, from its first bytes, if they say.
std::optional<GstVideoOrientationMethod> exif_orientation(std::string_view file);

}  // namespace cameo
