// The types of Cameo's elements.
#pragma once

#include <gst/gst.h>

namespace cameo {

GType segment_type();
GType composite_type();

}  // namespace cameo
