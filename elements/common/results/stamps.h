// Carries a frame's Stamp as metadata. Only this plugin reads it.
#pragma once

#include <gst/gst.h>

#include <optional>

#include "kernels/vision/check/stamp.h"

namespace cameo {

// Returns null if the frame has none.
const vision::Stamp* stamp_on(GstBuffer* buffer);
// Both need a writable buffer.
void set_stamp(GstBuffer* buffer, vision::Stamp stamp);
void remove_stamp(GstBuffer* buffer);

// Passes stamps through an element that changes pictures. It must not outlive its back end.
class StampRelay {
 public:
  StampRelay(Backend& backend, GstElement* element)
      : element_(element), backend_(backend), stamper_(backend) {}

  // Notes what the input looked like, for a later checker to judge, and stamps the output anew.
  // Call it once the work that draws `to` is submitted. It does nothing for a frame without a
  // stamp, and never waits for the GPU.
  void pass(GstBuffer* input, const Frame& from, GstBuffer* output, const Frame& to);

 private:
  GstElement* element_;
  Backend& backend_;
  vision::Stamper stamper_;
};

}  // namespace cameo
