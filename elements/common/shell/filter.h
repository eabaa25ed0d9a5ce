// What the elements with one input share, on top of GstBaseTransform.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "elements/common/shell/shell.h"
#include "elements/common/stream/orientation.h"
#include "elements/common/stream/pads.h"

namespace cameo {

// `Impl` derives from this and supplies create_state(), which may throw. The State exists only
// while streaming. It may supply follow(GstEvent*), for the events that come between frames.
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
    Shell<Impl>::template bind<&Filter::query>(klass->query);
    Shell<Impl>::template bind<&Filter::sink_event>(klass->sink_event);
    Shell<Impl>::template bind<&Filter::src_event>(klass->src_event);
    Shell<Impl>::template bind<&Filter::submit, GST_FLOW_ERROR>(klass->submit_input_buffer);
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

  bool start() try {
    const SettingsType chosen = this->settings();
    orientation_ = {};
    arrived_ = 0;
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
  bool stop() {
    state_.reset();
    this->engine().stop();
    return true;
  }

  GstFlowReturn submit(gboolean discontinuous, GstBuffer* input) {
    ++arrived_;
    return parent()->submit_input_buffer(base_, discontinuous, input);
  }

  GstBaseTransform* base_;
  std::unique_ptr<State> state_;
  OrientationTag orientation_;
  guint64 arrived_ = 0;
};

}  // namespace cameo
