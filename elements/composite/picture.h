// A frame of a background or a key, which outlives the caps that it came with.
#pragma once

#include "elements/common/stream/caps.h"
#include "kernels/core/orientation.h"

namespace cameo {

struct Picture {
  Ref<GstBuffer> buffer;
  VideoInfo info;
  Orientation orientation{};
};

using PicturePtr = std::shared_ptr<const Picture>;

// A copy of a frame in any format and size, in AYUV or RGBA, and shrunk if it is above the limit.
Picture convert(GstBuffer* buffer, GstVideoInfo info);

// Returns a copy that is stored in another orientation, in AYUV or RGBA.
Picture reorient(const Picture& picture, const Orientation& orientation);

}  // namespace cameo
