// Opens a background picture or video with GStreamer's decoders.
#pragma once

#include <functional>

#include "elements/composite/video_loop.h"

namespace cameo {

// Throws if there is no such file, or nothing that reads such a URI. It does not block.
void check_location(const std::string& location);

struct Background {
  PicturePtr picture;                // Of a video, the first frame.
  std::shared_ptr<VideoLoop> loop;   // Null for a picture.
  const char* unplayable = nullptr;  // What it is, if it moves but nothing here can play it.
};

// Reads a path or URI. It throws if that cannot be done, and returns no picture once `abandoned`
// says so, whatever the decoder is doing.
Background read_background(const std::string& location, const std::function<bool()>& abandoned);

}  // namespace cameo
