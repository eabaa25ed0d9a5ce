#include "elements/support/main_pad.h"

#include "elements/support/log.h"

namespace cameo {
namespace {

GstAggregatorClass* base_class() {
  return GST_AGGREGATOR_CLASS(g_type_class_peek(GST_TYPE_AGGREGATOR));
}

}  // namespace

MainPad::MainPad(GstAggregator* aggregator)
    : aggregator_(aggregator),
      pad_(GST_AGGREGATOR_PAD(gst_pad_new_from_template(
          gst_element_get_pad_template(GST_ELEMENT(aggregator), "sink"), "sink"))) {
  gst_element_add_pad(GST_ELEMENT(aggregator), pad());
  gst_pad_add_probe(aggregator->srcpad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, correct_event, this,
                    nullptr);
}

// The base class makes up a stream-start event, without upstream's group and GstStream. Before the
// first buffer and after a flush, it also repeats the segment.
GstPadProbeReturn MainPad::correct_event(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
  auto* self = static_cast<MainPad*>(data);
  GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START && self->stream_start_) {
    GST_PAD_PROBE_INFO_DATA(info) = gst_event_ref(self->stream_start_.get());
    gst_event_unref(event);
  } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT && self->segment_ &&
             event != self->segment_.get()) {
    // Only once: the pad sends its stored events again to a new peer, which needs them.
    self->segment_.reset();
    gst_event_unref(event);
    return GST_PAD_PROBE_HANDLED;
  }
  return GST_PAD_PROBE_OK;
}

bool MainPad::sink_event(Ref<GstEvent> event) {
  GstPad* src = aggregator_->srcpad;
  // Until it has caps, the base class is still to send the stream's start and its segment.
  const bool started = gst_pad_has_current_caps(src);
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_STREAM_START:
      stream_start_ = own(gst_event_ref(event.get()));
      if (started) gst_pad_push_event(src, gst_event_ref(event.get()));
      break;
    case GST_EVENT_SEGMENT:
      GST_OBJECT_LOCK(aggregator_);
      gst_event_copy_segment(event.get(), &GST_AGGREGATOR_PAD(src)->segment);
      GST_OBJECT_UNLOCK(aggregator_);
      segment_ = started ? own(gst_event_ref(event.get())) : nullptr;
      if (started) gst_pad_push_event(src, gst_event_ref(event.get()));
      break;
    case GST_EVENT_TAG:
    case GST_EVENT_GAP:
      return gst_pad_push_event(src, event.release());
    default:
      break;
  }
  return base_class()->sink_event(aggregator_, pad_, event.release());
}

// A seek's flush then comes back through the pad. The base class would flush first, and stay
// stopped if upstream cannot seek.
bool MainPad::src_event(Ref<GstEvent> event) const {
  return gst_pad_push_event(pad(), event.release());
}

bool MainPad::src_query(GstQuery* query) const {
  if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) return gst_pad_peer_query(pad(), query);
  return base_class()->src_query(aggregator_, query);
}

// Upstream learns of a failure from its next buffer, and there may be none.
GstFlowReturn MainPad::finish(Ref<GstBuffer> buffer) const {
  const GstFlowReturn flow = gst_aggregator_finish_buffer(aggregator_, buffer.release());
  if (flow != GST_FLOW_NOT_NEGOTIATED) return flow;
  GST_ELEMENT_FLOW_ERROR(aggregator_, flow);
  return GST_FLOW_ERROR;
}

}  // namespace cameo
