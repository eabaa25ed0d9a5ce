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

// A decoder aborts the process if memory runs out, so such caps are refused before it is chosen.
bool is_too_large(const GstCaps* caps);
inline constexpr const char* kTooLarge = "It has more pixels than 16384x16384, so scale it down";

// Returns a decoder's frame upright, and in a format and size that the kernels take.
PicturePtr upright_picture(Ref<GstBuffer> buffer, GstCaps* caps, const Orientation& orientation);

// Returns a copy that is stored in another orientation, in AYUV or RGBA.
Picture reorient(const Picture& picture, const Orientation& orientation);

}  // namespace cameo
