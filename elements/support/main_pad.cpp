#include "elements/support/main_pad.h"

#include <utility>

#include "elements/support/log.h"

namespace cameo {
namespace {

GstAggregatorClass* base_class() {
  return GST_AGGREGATOR_CLASS(g_type_class_peek(GST_TYPE_AGGREGATOR));
}

bool peer_has(GstPad* pad, GstEvent* event) {
  const auto peer = own(gst_pad_get_peer(pad));
  const auto known =
      own(peer ? gst_pad_get_sticky_event(peer.get(), GST_EVENT_TYPE(event), 0) : nullptr);
  return known && gst_event_get_seqnum(known.get()) == gst_event_get_seqnum(event);
}

}  // namespace

MainPad::MainPad(GstAggregator* aggregator)
    : aggregator_(aggregator),
      pad_(GST_AGGREGATOR_PAD(gst_pad_new_from_template(
          gst_element_get_pad_template(GST_ELEMENT(aggregator), "sink"), "sink"))),
      base_chain_(GST_PAD_CHAINFUNC(pad())) {
  gst_pad_set_chain_function_full(pad(), chain, this, nullptr);
  gst_element_add_pad(GST_ELEMENT(aggregator), pad());
  gst_pad_add_probe(aggregator->srcpad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, correct_event, this,
                    nullptr);
}

// The base class makes up a stream-start event, without upstream's group and GstStream. Before the
// first buffer and after a flush, it also repeats the segment.
GstPadProbeReturn MainPad::correct_event(GstPad* pad, GstPadProbeInfo* info, gpointer data) {
  auto* self = static_cast<MainPad*>(data);
  GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START && self->stream_start_) {
    GST_PAD_PROBE_INFO_DATA(info) = gst_event_ref(self->stream_start_.get());
    gst_event_unref(event);
  } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT && !self->forwarding_ &&
             std::exchange(self->base_owes_segment_, false) && peer_has(pad, event)) {
    gst_event_unref(event);
    return GST_PAD_PROBE_HANDLED;
  }
  return GST_PAD_PROBE_OK;
}

// The base class would stop for good at the first frame that finds no peer. A filter goes on, and
// tells upstream, which may be a tee that does not mind.
GstFlowReturn MainPad::chain(GstPad* pad, GstObject* parent, GstBuffer* buffer) {
  auto* self = static_cast<MainPad*>(pad->chaindata);
  const GstFlowReturn flow = self->base_chain_(pad, parent, buffer);
  if (flow != GST_FLOW_OK || !self->unlinked_) return flow;
  self->told_upstream_ = true;
  return GST_FLOW_NOT_LINKED;
}

bool MainPad::forward(GstEvent* event) {
  if (event == nullptr) return false;
  forwarding_ = true;
  const bool taken = gst_pad_push_event(aggregator_->srcpad, gst_event_ref(event));
  forwarding_ = false;
  return taken;
}

bool MainPad::sink_event(Ref<GstEvent> event) {
  // Until it has caps, the base class is still to send the stream's start and its segment.
  const bool started = gst_pad_has_current_caps(aggregator_->srcpad);
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_STREAM_START:
      stream_start_ = own(gst_event_ref(event.get()));
      if (started) forward(event.get());
      break;
    case GST_EVENT_SEGMENT:
      GST_OBJECT_LOCK(aggregator_);
      gst_event_copy_segment(event.get(), &GST_AGGREGATOR_PAD(aggregator_->srcpad)->segment);
      GST_OBJECT_UNLOCK(aggregator_);
      segment_ = own(gst_event_ref(event.get()));
      if (started) forward(event.get());
      break;
    case GST_EVENT_TAG:
    case GST_EVENT_GAP:
      if (!started) {
        forward(stream_start_.get());
        forward(segment_.get());
      }
      return forward(event.get());
    case GST_EVENT_EOS:
      if (unlinked_ && !told_upstream_) GST_ELEMENT_FLOW_ERROR(aggregator_, GST_FLOW_NOT_LINKED);
      break;
    default:
      break;
  }
  return base_class()->sink_event(aggregator_, pad_, event.release());
}

void MainPad::reset() {
  segment_.reset();
  base_owes_segment_ = true;
  unlinked_ = false;
  told_upstream_ = false;
}

// A seek's flush then comes back through the pad. The base class would flush first, and stay
// stopped if upstream cannot seek.
bool MainPad::src_event(Ref<GstEvent> event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_RECONFIGURE) unlinked_ = false;
  return gst_pad_push_event(pad(), event.release());
}

bool MainPad::src_query(GstQuery* query) const {
  if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) return gst_pad_peer_query(pad(), query);
  return base_class()->src_query(aggregator_, query);
}

// Upstream learns of a failure from its next buffer, and there may be none.
GstFlowReturn MainPad::finish(Ref<GstBuffer> buffer) {
  const GstFlowReturn flow = gst_aggregator_finish_buffer(aggregator_, buffer.release());
  unlinked_ = flow == GST_FLOW_NOT_LINKED;
  if (flow == GST_FLOW_NOT_LINKED) return GST_FLOW_OK;
  if (flow != GST_FLOW_NOT_NEGOTIATED) return flow;
  GST_ELEMENT_FLOW_ERROR(aggregator_, flow);
  return GST_FLOW_ERROR;
}

}  // namespace cameo
