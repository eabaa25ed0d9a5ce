// Reads a background picture with GStreamer's decoders.
#pragma once

#include <functional>

#include "elements/composite/picture.h"

namespace cameo {

// Throws if there is no such file, or nothing that reads such a URI. It does not block.
void check_location(const std::string& location);

// Returns the picture at a path or URI: upright, and in a format and size that the kernels take. It
// throws if the picture cannot be read, and returns null once `abandoned` says so, whatever the
// decoder is doing.
PicturePtr read_picture(const std::string& location, const std::function<bool()>& abandoned);

}  // namespace cameo
