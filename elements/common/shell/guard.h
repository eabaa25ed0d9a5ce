// Keeps exceptions out of GStreamer's C code.
#pragma once

#include <gst/gst.h>

namespace cameo {

// Posts the exception that is being handled as an error on the element's bus.
void post_current_exception(GstElement* element) noexcept;

template <class Result, class Body>
Result guarded(GstElement* element, Result failure, const Body& body) noexcept {
  try {
    return body();
  } catch (...) {
    post_current_exception(element);
    return failure;
  }
}

}  // namespace cameo
