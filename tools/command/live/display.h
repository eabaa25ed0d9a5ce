// The effect and the window or virtual camera after it, which outlast the camera.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>

#include "kernels/core/buffer.h"
#include "lib/ref.h"

namespace cameo::command {

// Its frames keep the size and the rate of the first.
class Display : Pinned {
 public:
  // `device` is a v4l2loopback device, or empty for a window. `sink`, in gst-launch-1.0's syntax,
  // takes the place of either. Throws if it does not start.
  Display(GstElement* effect, const std::string& device, const std::string& sink);
  ~Display() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  // Prints warnings and throws errors. It returns false once the window has been closed.
  bool is_open() { return attend(0); }
  // Waits a moment for the last frame to be taken, and says whether it has been.
  bool wait_for_room();
  void show(GstSample* frame);
  void show_black();
  void finish();

 private:
  bool attend(GstClockTime timeout);
  void push(GstBuffer* frame, GstCaps* caps);

  Ref<GstElement> pipeline_;
  Ref<GstElement> entry_;
  Ref<GstElement> source_;
  Ref<GstElement> sink_;
  bool is_window_;
  bool open_ = true;
  Ref<GstCaps> first_;
  std::mutex mutex_;
  std::condition_variable hungry_;
  bool has_room_ = true;
};

}  // namespace cameo::command
