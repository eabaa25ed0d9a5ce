// What the elements with one input share, on top of GstBaseTransform.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "elements/common/results/needs_query.h"
#include "elements/common/shell/caps_attempts.h"
#include "elements/common/shell/frame_thread.h"
#include "elements/common/shell/shell.h"
#include "elements/common/stream/orientation.h"
#include "elements/common/stream/pads.h"
#include "lib/metas.h"

namespace cameo {

// `Impl` derives from this and supplies create_state() and set_caps(), which may throw. The State
// exists only while streaming. It may supply follow(GstEvent*), for the events that come between
// frames, and needs(), for what it reads of the elements before it.
template <class Impl, class SettingsType, class State>
class Filter : public Element<SettingsType> {
 public:
  using Parent = GstBaseTransform;
  using ParentClass = GstBaseTransformClass;
  static GType parent_type() { return GST_TYPE_BASE_TRANSFORM; }

  explicit Filter(GstBaseTransform* base) : Element<SettingsType>(base), base_(base) {}

 protected:
  static void bind_filter(ParentClass* klass) {
    Shell<Impl>::template bind<&Filter::start>(klass->start);
    Shell<Impl>::template bind<&Filter::stop>(klass->stop);
    Shell<Impl>::template bind<&Filter::take_caps>(klass->set_caps);
    Shell<Impl>::template bind<&Filter::query>(klass->query);
    Shell<Impl>::template bind<&Filter::sink_event>(klass->sink_event);
    Shell<Impl>::template bind<&Filter::src_event>(klass->src_event);
    Shell<Impl>::template bind<&Filter::submit, GST_FLOW_ERROR>(klass->submit_input_buffer);
    Shell<Impl>::template bind<&Filter::change_state, GST_STATE_CHANGE_FAILURE>(
        GST_ELEMENT_CLASS(klass)->change_state);
  }

  // For the constructor of an element that needs its own results to go on.
  void wait_for_gpu_on_own_thread() {
    thread_.emplace(base_->sinkpad, [this] { return this->engine().gpu() != nullptr; });
  }

  // For an element whose `Ref<GstBuffer> convert(GstBuffer*)` does all the work. It may return its
  // input.
  static void bind_convert(ParentClass* klass) {
    Shell<Impl>::template bind<&Filter::produce, GST_FLOW_ERROR>(klass->prepare_output_buffer);
    klass->transform = [](GstBaseTransform*, GstBuffer*, GstBuffer*) { return GST_FLOW_OK; };
  }

  static ParentClass* parent() { return Shell<Impl>::parent_class(); }
  GstBaseTransform* base() const { return base_; }
  State& state() const { return *state_; }
  bool is_started() const { return state_ != nullptr; }
  Orientation orientation() const { return orientation_.current(); }
  // Of the current frame, among all that have arrived. Those that QoS has dropped count too.
  guint64 frame_number() const { return arrived_ - 1; }

  // Lets a GstController set the properties for this frame.
  void sync_values(GstBuffer* buffer) const {
    if (base_->segment.format != GST_FORMAT_TIME) return;
    const GstClockTime time =
        gst_segment_to_stream_time(&base_->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
    if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(base_), time);
  }

  // Returns the time from the last frame to this one, which is above 0. Call it once a frame. A
  // timestamp that is missing, repeated or backward counts as one frame's time later.
  double seconds_since_last(GstBuffer* buffer, const GstVideoInfo& video) {
    constexpr double kUsualRate = 30;
    const GstClockTime pts = GST_BUFFER_PTS(buffer);
    const GstClockTime last = std::exchange(last_pts_, pts);
    if (GST_CLOCK_TIME_IS_VALID(pts) && GST_CLOCK_TIME_IS_VALID(last) && pts > last) {
      return static_cast<double>(pts - last) / GST_SECOND;
    }
    return video.fps_n > 0 ? static_cast<double>(video.fps_d) / video.fps_n : 1 / kUsualRate;
  }

  // Returns the frame's identity, and gives it one if it has none. The buffer is writable.
  GstCameoFrameId identify(GstBuffer* buffer) const {
    return identify_frame(buffer, {stream_id_, frame_number()});
  }

  bool start() try {
    SettingsType chosen = this->settings();
    if constexpr (requires { chosen.is_only_for_gpus(); })
      chosen.needs_gpu = chosen.is_only_for_gpus();
    orientation_ = {};
    arrived_ = 0;
    caps_attempts_.forget();
    if (thread_) thread_->start();
    last_pts_ = GST_CLOCK_TIME_NONE;
    stream_id_ = new_stream_id();
    this->engine().start(chosen);
    state_ = static_cast<Impl*>(this)->create_state(chosen);
    return true;
  } catch (...) {
    stop();
    throw;
  }

  // Only serialized events may touch the state, since only they hold the stream lock.
  bool sink_event(GstEvent* given) {
    auto event = own(given);
    if (GST_EVENT_IS_SERIALIZED(given) && state_) {
      log_caps(given);
      if (GST_EVENT_TYPE(given) == GST_EVENT_FLUSH_STOP) caps_attempts_.forget();
      orientation_.follow(base_->sinkpad, given);
      if constexpr (requires { &Impl::follow; }) static_cast<Impl*>(this)->follow(given);
      // No later frame would report a failure of the last ones.
      if (GST_EVENT_TYPE(given) == GST_EVENT_EOS) this->engine().backend().drain();
    }
    return parent()->sink_event(base_, event.release());
  }

  // A file's report covers every frame, so neither this element nor a decoder may drop late ones.
  bool src_event(GstEvent* given) {
    auto event = own(given);
    if constexpr (requires { this->settings().location; }) {
      if (GST_EVENT_TYPE(given) == GST_EVENT_QOS && !this->settings().location.empty() &&
          !is_live(base_->sinkpad).value_or(false)) {
        return true;
      }
    }
    return parent()->src_event(base_, event.release());
  }

  bool query(GstPadDirection direction, GstQuery* query) {
    // Upstream stops later than this element, and may still be negotiating. A serialized query
    // holds the stream lock, which stopping waits for.
    if (GST_QUERY_IS_SERIALIZED(query) && !state_) return false;
    if constexpr (requires { &Impl::needs; }) {
      if (direction == GST_PAD_SINK) answer_needs(query, static_cast<Impl*>(this)->needs());
    }
    return this->engine().query(query, this->settings(),
                                [&] { return parent()->query(base_, direction, query); });
  }

  GstFlowReturn produce(GstBuffer* input, GstBuffer** output) {
    const GstClockTime begun = gst_util_get_timestamp();
    const GstClockTime pts = GST_BUFFER_PTS(input);
    *output = nullptr;
    *output = static_cast<Impl*>(this)->convert(input).release();
    // The base class lets go of the input only if the output is another buffer.
    if (*output == input) gst_buffer_unref(input);
    this->stats().add_frame(begun, pts);
    return GST_FLOW_OK;
  }

 private:
  GstStateChangeReturn change_state(GstStateChange transition) {
    if (thread_ && transition == GST_STATE_CHANGE_PAUSED_TO_READY) thread_->stop();
    return GST_ELEMENT_CLASS(parent())->change_state(this->element(), transition);
  }

  bool stop() {
    if (thread_) thread_->stop();
    state_.reset();
    this->engine().stop();
    return true;
  }

  bool take_caps(GstCaps* input, GstCaps* output) {
    return caps_attempts_.attempt(
        false, [&] { return static_cast<Impl*>(this)->set_caps(input, output); });
  }

  GstFlowReturn submit(gboolean discontinuous, GstBuffer* input) {
    ++arrived_;
    return parent()->submit_input_buffer(base_, discontinuous, input);
  }

  GstBaseTransform* base_;
  std::unique_ptr<State> state_;
  CapsAttempts caps_attempts_;
  OrientationTag orientation_;
  guint64 arrived_ = 0;
  guint64 stream_id_ = 0;
  GstClockTime last_pts_ = GST_CLOCK_TIME_NONE;
  std::optional<FrameThread> thread_;
};

}  // namespace cameo
