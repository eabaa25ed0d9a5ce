// Converts between boxes in pixels and GStreamer's regions of interest.
#pragma once

#include <gst/video/video.h>

#include <vector>

#include "kernels/core/box.h"

namespace cameo {

inline std::vector<GstVideoRegionOfInterestMeta*> regions_on(GstBuffer* buffer) {
  std::vector<GstVideoRegionOfInterestMeta*> regions;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))
    regions.push_back(reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta));
  return regions;
}

inline Box box_of(const GstVideoRegionOfInterestMeta& region) {
  return {1.0 * region.x, 1.0 * region.y, 1.0 * region.x + region.w, 1.0 * region.y + region.h};
}

// The region takes in every pixel that the box touches. The box lies in the frame.
inline void set_box(GstVideoRegionOfInterestMeta& region, const Box& box) {
  region.x = static_cast<guint>(box.left);
  region.y = static_cast<guint>(box.top);
  region.w = static_cast<guint>(std::ceil(box.right)) - region.x;
  region.h = static_cast<guint>(std::ceil(box.bottom)) - region.y;
}

}  // namespace cameo
