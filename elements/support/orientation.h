// Follows a stream's image-orientation tag.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "kernels/core/orientation.h"

namespace cameo {

// `method` is what a display does to the stored picture.
inline Orientation orientation_of(GstVideoOrientationMethod method) {
  switch (method) {
    case GST_VIDEO_ORIENTATION_90R:
      return {.transposed = true, .reversed_y = true};
    case GST_VIDEO_ORIENTATION_180:
      return {.reversed_x = true, .reversed_y = true};
    case GST_VIDEO_ORIENTATION_90L:
      return {.transposed = true, .reversed_x = true};
    case GST_VIDEO_ORIENTATION_HORIZ:
      return {.reversed_x = true};
    case GST_VIDEO_ORIENTATION_VERT:
      return {.reversed_y = true};
    case GST_VIDEO_ORIENTATION_UL_LR:
      return {.transposed = true};
    case GST_VIDEO_ORIENTATION_UR_LL:
      return {.transposed = true, .reversed_x = true, .reversed_y = true};
    default:
      return {};
  }
}

// For the streaming thread. Make a new one at each start.
class OrientationTag {
 public:
  // Takes every event of the sink pad. The stream's own tag outranks that of the whole file, and a
  // list without the tag changes nothing.
  void follow(GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) of_stream_.reset();
    if (GST_EVENT_TYPE(event) != GST_EVENT_TAG) return;
    GstTagList* tags = nullptr;
    gst_event_parse_tag(event, &tags);
    GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
    if (!gst_video_orientation_from_tag(tags, &method)) return;
    const bool global = gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_GLOBAL;
    (global ? of_file_ : of_stream_) = orientation_of(method);
  }

  Orientation current() const { return of_stream_.value_or(of_file_.value_or(Orientation{})); }

 private:
  std::optional<Orientation> of_stream_;
  std::optional<Orientation> of_file_;
};

}  // namespace cameo
