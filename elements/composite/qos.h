// Handles QoS events for an element whose base class does not.
#pragma once

#include <gst/gst.h>

#include <mutex>

namespace cameo {

class Qos {
 public:
  void reset();
  // Takes note of a QoS event, on any thread.
  void observe(GstEvent* event);
  // Returns whether the sink would find the buffer late. If so, this posts a QoS message.
  bool drops(GstElement* element, const GstSegment& segment, GstBuffer* buffer);

 private:
  struct State {
    GstClockTime earliest = GST_CLOCK_TIME_NONE;
    double proportion = 1;
    guint64 processed = 0;
    guint64 dropped = 0;
  };

  std::mutex mutex_;
  State state_;
};

}  // namespace cameo
