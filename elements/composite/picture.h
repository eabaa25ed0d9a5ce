// A frame of a background or a key, which outlives the caps that it came with.
#pragma once

#include "elements/support/caps.h"

namespace cameo {

struct Picture {
  Ref<GstBuffer> buffer;
  VideoInfo info;
};

using PicturePtr = std::shared_ptr<const Picture>;

}  // namespace cameo
