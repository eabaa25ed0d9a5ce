// Runs FFmpeg's frames through GStreamer elements.
#pragma once

#include <gst/video/video.h>

#include <deque>
#include <mutex>

#include "tools/command/apply/video_plan.h"

namespace cameo::command {

class ElementRunner : Pinned {
 public:
  // Gets each buffer that comes out, with the frame that it was made of.
  using OnResult = std::function<void(GstBuffer* buffer, AVFrame& frame)>;

  // The element has the pads sink and src, and keeps the frames' form. Throws if it does not start.
  ElementRunner(GstElement* element, const VideoPlan& plan, OnResult on_result);
  ~ElementRunner() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  // Both throw the elements' errors. `prepare` may add metadata.
  void push(AVFrame& frame, const std::function<void(GstBuffer*)>& prepare = {});
  void finish();

  // Returns a buffer's pixels, with all else of `model`.
  Av<AVFrame> to_frame(GstBuffer* buffer, const AVFrame& model) const;

 private:
  void collect(bool accepted);

  Ref<GstElement> pipeline_;
  Ref<GstPad> source_, sink_;
  GstVideoInfo info_{};
  AVRational time_base_;
  OnResult on_result_;
  std::deque<Av<AVFrame>> waiting_;
  std::mutex mutex_;  // Guards the results, which on a GPU come on another thread.
  std::deque<Ref<GstBuffer>> results_;
};

}  // namespace cameo::command
