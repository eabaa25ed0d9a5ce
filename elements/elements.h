// The types of Cameo's elements.
#pragma once

#include <gst/gst.h>

namespace cameo {

GType import_type();
GType export_type();
GType detect_type();
GType segment_type();
GType pose_type();
GType infer_type();
GType composite_type();
GType frame_type();
GType overlay_type();
GType check_type();

}  // namespace cameo
