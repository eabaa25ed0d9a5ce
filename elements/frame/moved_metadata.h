// Moves a frame's metadata along with its crop.
#pragma once

#include "lib/reframing.h"

namespace cameo {

// The buffer is writable, and has the metadata of the frame before the change. What describes
// places in that frame and cannot be moved is removed.
void move_metadata(GstBuffer* buffer, const Reframing& change);

}  // namespace cameo
