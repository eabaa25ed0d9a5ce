// Reads the facts in a picture's file that GStreamer's decoders do not pass on.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string_view>

namespace cameo {

// Returns what turns a JPEG, PNG, WebP or TIFF file upright, if it says.
std::optional<GstVideoOrientationMethod> exif_orientation(std::string_view file);

bool is_tiff(std::string_view file);
bool is_cmyk_jpeg(std::string_view file);
bool is_animated_webp(std::string_view file);
// Returns 0 for any other kind of file.
size_t pixels_of_gif(std::string_view file);

}  // namespace cameo
