// Decodes a video or an animated picture once, from its start to its end.
#pragma once

#include <atomic>

#include "elements/composite/frame_queue.h"

namespace cameo {

class Lap : Pinned {
 public:
  struct Step {
    PicturePtr picture;  // Null at the end, and once the lap is abandoned.
    DisplayTime time;    // With no start, it follows the one before.
  };

  virtual ~Lap() = default;
  // Throws if the file is damaged.
  virtual Step next(const std::atomic<bool>& abandoned) = 0;
};

std::unique_ptr<Lap> play_video(const std::string& uri);
// Takes the bytes of a GIF or a WebP file, which must outlive the result. GStreamer's own decoders
// give one frame of those, or frames with no times and no end.
std::unique_ptr<Lap> play_animation(std::string_view file);

}  // namespace cameo
