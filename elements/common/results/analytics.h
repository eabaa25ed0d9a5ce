// Repeats masks and people as GstAnalytics metadata, for stock elements. In a build without that
// library, nothing is attached.
#pragma once

#include <gst/gst.h>

#include <map>
#include <span>

#include "kernels/core/frame.h"

namespace cameo {

// Both functions need a writable buffer.
void attach_analytics_mask(GstBuffer* buffer, const Mask& mask, Size frame);

struct PersonBox {
  uint32_t id;
  float score;
  int left, top;
  Size size;
};

// When each of the people in view was first seen.
using Arrivals = std::map<uint32_t, GstClockTime>;

void attach_analytics_people(GstBuffer* buffer, std::span<const PersonBox> people,
                             Arrivals& arrivals);

}  // namespace cameo
