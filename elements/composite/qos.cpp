#include "elements/composite/qos.h"

#include <algorithm>

namespace cameo {

void Qos::reset() {
  const std::lock_guard lock(mutex_);
  state_ = {};
}

void Qos::observe(GstEvent* event) {
  double proportion = 1;
  GstClockTimeDiff lateness = 0;
  GstClockTime time = GST_CLOCK_TIME_NONE;
  gst_event_parse_qos(event, nullptr, &proportion, &lateness, &time);
  const std::lock_guard lock(mutex_);
  state_.proportion = proportion;
  state_.earliest =
      GST_CLOCK_TIME_IS_VALID(time)
          ? std::max<GstClockTimeDiff>(static_cast<GstClockTimeDiff>(time) + lateness, 0)
          : GST_CLOCK_TIME_NONE;
}

bool Qos::drops(GstElement* element, const GstSegment& segment, GstBuffer* buffer) {
  const GstClockTime pts = GST_BUFFER_PTS(buffer);
  const GstClockTime duration = GST_BUFFER_DURATION(buffer);
  const GstClockTime running = segment.format == GST_FORMAT_TIME
                                   ? gst_segment_to_running_time(&segment, GST_FORMAT_TIME, pts)
                                   : GST_CLOCK_TIME_NONE;
  std::unique_lock lock(mutex_);
  const bool late = GST_CLOCK_TIME_IS_VALID(running) && GST_CLOCK_TIME_IS_VALID(state_.earliest) &&
                    running + (GST_CLOCK_TIME_IS_VALID(duration) ? duration : 0) < state_.earliest;
  ++(late ? state_.dropped : state_.processed);
  const State state = state_;
  lock.unlock();
  if (!late) return false;

  GstMessage* message = gst_message_new_qos(
      GST_OBJECT(element), FALSE, running,
      gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, pts), pts, duration);
  gst_message_set_qos_values(message, GST_CLOCK_DIFF(running, state.earliest), state.proportion,
                             1'000'000);
  gst_message_set_qos_stats(message, GST_FORMAT_BUFFERS, state.processed, state.dropped);
  gst_element_post_message(element, message);
  return true;
}

}  // namespace cameo
