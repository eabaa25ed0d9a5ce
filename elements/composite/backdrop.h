// Chooses a frame's background in mode=replace, between the video and the picture.
#pragma once

#include "elements/composite/frame_queue.h"
#include "elements/composite/picture_loader.h"

namespace cameo {

// It lasts for one run of the stream.
class Backdrop {
 public:
  explicit Backdrop(GstElement* element) : element_(element) {}

  // The video comes first once it has started. When its pad is released, its last frame stays until
  // the property is set. If there is neither, the result is null and a warning says so.
  PicturePtr choose(const FrameQueue::Match& video, bool has_pad,
                    const PictureLoader::Loaded& still, bool shown);

 private:
  GstElement* element_;
  uint64_t version_ = 0;                   // Of the picture, at the last frame.
  std::weak_ptr<const Picture> replaced_;  // The video's last frame, once a picture has taken over.
  int frames_without_ = 0;
  bool warned_ = false;
};

}  // namespace cameo
