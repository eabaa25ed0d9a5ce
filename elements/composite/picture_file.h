// Reads a background picture with GStreamer's decoders.
#pragma once

#include <functional>

#include "elements/composite/picture.h"

namespace cameo {

// The picture at a path or URI: upright, and in a format and size that the kernels take. It throws
// if the picture cannot be read, and returns null once `abandoned` says so.
PicturePtr read_picture(const std::string& location, const std::function<bool()>& abandoned);

}  // namespace cameo
