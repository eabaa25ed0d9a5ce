// A mask as the upright picture of labels that GstAnalytics takes.
#pragma once

#include <optional>

#include "kernels/core/frame.h"
#include "lib/ref.h"

namespace cameo {

struct Labels {
  // GRAY8 with a GstVideoMeta: 1 for a person, and 0 elsewhere. It is computed when it is first
  // mapped, so a pipeline that never looks neither pays for it nor waits for its GPU.
  Ref<GstBuffer> image;
  // The part of the frame that the image is stretched over.
  int left, top;
  Size size;
};

// Returns nothing if the mask covers none of the frame.
std::optional<Labels> labels_of(const Mask& mask, Size frame);

}  // namespace cameo
