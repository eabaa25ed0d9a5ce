// What the elements with one input share, on top of GstBaseTransform.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "elements/support/ref.h"
#include "elements/support/shell.h"

namespace cameo {

// `Impl` derives from this and supplies create_state(), which may throw. The State exists only
// while streaming.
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

  // Lets a GstController set the properties for this frame.
  void sync_values(GstBuffer* buffer) const {
    if (base_->segment.format != GST_FORMAT_TIME) return;
    const GstClockTime time =
        gst_segment_to_stream_time(&base_->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
    if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(base_), time);
  }

  bool start() try {
    const SettingsType chosen = this->settings();
    this->engine().start(chosen);
    state_ = static_cast<Impl*>(this)->create_state(chosen);
    return true;
  } catch (...) {
    stop();
    throw;
  }

  // No later frame would report a failure of the last ones.
  bool sink_event(GstEvent* given) {
    auto event = own(given);
    if (GST_EVENT_TYPE(given) == GST_EVENT_EOS) this->engine().backend().drain();
    return parent()->sink_event(base_, event.release());
  }

  bool query(GstPadDirection direction, GstQuery* query) {
    // Upstream stops later than this element, and may still be negotiating. A serialized query
    // holds the stream lock, which stopping waits for.
    if (GST_QUERY_IS_SERIALIZED(query) && !state_) return false;
    return this->engine().query(query, this->settings(),
                                [&] { return parent()->query(base_, direction, query); });
  }

 private:
  bool stop() {
    state_.reset();
    this->engine().stop();
    return true;
  }

  GstFlowReturn produce(GstBuffer* input, GstBuffer** output) {
    const GstClockTime begun = gst_util_get_timestamp();
    *output = nullptr;
    *output = static_cast<Impl*>(this)->convert(input).release();
    // The base class lets go of the input only if the output is another buffer.
    if (*output == input) gst_buffer_unref(input);
    this->stats().add_frame(begun);
    return GST_FLOW_OK;
  }

  GstBaseTransform* base_;
  std::unique_ptr<State> state_;
};

}  // namespace cameo
