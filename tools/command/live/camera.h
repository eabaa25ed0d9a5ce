// A camera that may be unplugged, in a pipeline of its own.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "kernels/core/buffer.h"
#include "kernels/core/geometry.h"
#include "lib/ref.h"

namespace cameo::command {

// Returns words such as "1280x720 at 30 frames a second".
std::string describe_mode(const GstCaps* mode);

// Returns a name for the device that still holds when it comes back under another number. With no
// name, it is the first camera other than `output`. Throws if there is none.
std::string find_camera(const std::string& name, const std::string& output);

class Camera : Pinned {
 public:
  // `source` is in gst-launch-1.0's syntax. If it is empty, it is the Video4Linux device. Throws if
  // the camera does not start. It takes the mode that is smooth, and then nearest to the size.
  Camera(const std::string& source, const std::string& device, Size wanted);
  ~Camera() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  // Waits a moment for the latest frame, decoded. Throws if the camera has failed or gone silent.
  Ref<GstSample> take();
  bool has_ended() const;

 private:
  void check();

  Ref<GstElement> pipeline_;
  Ref<GstElement> sink_;
  std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + std::chrono::seconds(10);
};

}  // namespace cameo::command
