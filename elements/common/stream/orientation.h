// Works out how a stream's pictures lie, from its image-orientation tag.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "kernels/core/orientation.h"

namespace cameo {

// `method` is what a display does to the stored picture.
Orientation orientation_of(GstVideoOrientationMethod method);

// Returns the orientation in the tags that a pad has received.
Orientation tagged_orientation(GstPad* pad);

// Only the streaming thread may use it. Make a new one at each start.
class OrientationTag {
 public:
  // Takes every serialized event of a sink pad. The stream's own tag outranks that of the whole
  // file, and a list without the tag changes nothing.
  void follow(GstPad* pad, GstEvent* event);

  // Elements upstream may have turned the pictures, and left the tag as it was. This allows for it.
  Orientation current() const { return current_; }

 private:
  friend Orientation tagged_orientation(GstPad* pad);

  void read(GstEvent* tag);
  Orientation tagged() const { return of_stream_.value_or(of_file_.value_or(Orientation{})); }

  std::optional<Orientation> of_stream_;
  std::optional<Orientation> of_file_;
  Orientation current_;
};

}  // namespace cameo
