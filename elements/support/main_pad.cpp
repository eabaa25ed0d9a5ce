#include "elements/support/main_pad.h"

#include <utility>

#include "elements/support/guard.h"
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

// Whatever the pad passes on by default goes to `other` alone.
void link_inside(GstPad* pad, GstPad* other) {
  const auto iterate = [](GstPad* self, GstObject* /*parent*/) {
    GValue value = G_VALUE_INIT;
    g_value_set_object(g_value_init(&value, GST_TYPE_PAD), self->iterintlinkdata);
    GstIterator* links = gst_iterator_new_single(GST_TYPE_PAD, &value);
    g_value_unset(&value);
    return links;
  };
  gst_pad_set_iterate_internal_links_function_full(pad, iterate, other, nullptr);
}

guint32 pads_cookie(GstAggregator* aggregator) {
  GST_OBJECT_LOCK(aggregator);
  const guint32 cookie = GST_ELEMENT(aggregator)->pads_cookie;
  GST_OBJECT_UNLOCK(aggregator);
  return cookie;
}

}  // namespace

bool is_flushing_seek(GstEvent* seek) {
  GstSeekFlags flags{};
  gst_event_parse_seek(seek, nullptr, nullptr, &flags, nullptr, nullptr, nullptr, nullptr);
  return (flags & GST_SEEK_FLAG_FLUSH) != 0;
}

MainPad::MainPad(GstAggregator* aggregator, std::function<void(GstEvent*)> on_output)
    : aggregator_(aggregator),
      pad_(GST_AGGREGATOR_PAD(gst_pad_new_from_template(
          gst_element_get_pad_template(GST_ELEMENT(aggregator), "sink"), "sink"))),
      base_chain_(GST_PAD_CHAINFUNC(pad())),
      base_event_(GST_PAD_EVENTFULLFUNC(pad())),
      on_output_(std::move(on_output)) {
  gst_pad_set_event_full_function_full(pad(), receive_event, this, nullptr);
  gst_pad_set_chain_function_full(pad(), chain, this, nullptr);
  gst_element_add_pad(GST_ELEMENT(aggregator), pad());
  link_inside(pad(), aggregator->srcpad);
  link_inside(aggregator->srcpad, pad());
  gst_pad_add_probe(aggregator->srcpad,
                    static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM |
                                                 GST_PAD_PROBE_TYPE_EVENT_FLUSH),
                    correct_event, this, nullptr);
}

// The base class takes it for a stream that has ended.
void MainPad::sideline(GstAggregator* aggregator, GstPad* pad) {
  base_class()->sink_event(aggregator, GST_AGGREGATOR_PAD(pad), gst_event_new_eos());
}

// The base class flushes only once all its sink pads have, so this speaks for the others too. A pad
// that is added meanwhile needs another round.
bool MainPad::flush_all(GstEvent* event) {
  const auto flush_other = [](GstElement* element, GstPad* pad, gpointer flush) -> gboolean {
    if (GST_PAD_TEMPLATE_PRESENCE(GST_PAD_PAD_TEMPLATE(pad)) == GST_PAD_ALWAYS) return TRUE;
    base_class()->sink_event(GST_AGGREGATOR(element), GST_AGGREGATOR_PAD(pad),
                             gst_event_ref(GST_EVENT(flush)));
    sideline(GST_AGGREGATOR(element), pad);
    return TRUE;
  };
  while (true) {
    const guint32 cookie = pads_cookie(aggregator_);
    gst_element_foreach_sink_pad(GST_ELEMENT(aggregator_), flush_other, event);
    const bool taken = base_class()->sink_event(aggregator_, pad_, gst_event_ref(event));
    if (cookie == pads_cookie(aggregator_)) return taken;
  }
}

// The base class makes up a stream-start event, without upstream's group and GstStream. Before the
// first buffer and after a flush, it also repeats the segment.
GstPadProbeReturn MainPad::correct_event(GstPad* pad, GstPadProbeInfo* info, gpointer data) {
  auto* self = static_cast<MainPad*>(data);
  GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
  // A probe for flushes also sees those that go upstream.
  if ((info->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM) == 0) return GST_PAD_PROBE_OK;
  if ((info->type & GST_PAD_PROBE_TYPE_EVENT_FLUSH) != 0 &&
      gst_event_get_seqnum(event) == self->own_flush_) {
    return GST_PAD_PROBE_DROP;
  }
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START && self->stream_start_) {
    GST_PAD_PROBE_INFO_DATA(info) = gst_event_ref(self->stream_start_.get());
    gst_event_unref(event);
  } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT && !self->forwarding_ &&
             std::exchange(self->base_owes_segment_, false) && peer_has(pad, event)) {
    gst_event_unref(event);
    return GST_PAD_PROBE_HANDLED;
  }
  return guarded(GST_ELEMENT(self->aggregator_), GST_PAD_PROBE_OK, [&] {
    self->on_output_(GST_PAD_PROBE_INFO_EVENT(info));
    return GST_PAD_PROBE_OK;
  });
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

// A filter plays a new stream after the end of one, as when a source that has failed comes back.
// The base class stays stopped until it is flushed, so it gets a flush that downstream never sees.
GstFlowReturn MainPad::receive_event(GstPad* pad, GstObject* parent, GstEvent* event) {
  auto* self = static_cast<MainPad*>(pad->eventdata);
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) self->ended_ = true;
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START && self->ended_) {
    // The task holds this lock until it has pushed the last frames and the end.
    GstPad* source = self->aggregator_->srcpad;
    while (gst_pad_get_task_state(source) == GST_TASK_STARTED) {
      GST_PAD_STREAM_LOCK(source);
      GST_PAD_STREAM_UNLOCK(source);
      g_thread_yield();
    }
    self->own_flush_ = gst_util_seqnum_next();
    for (GstEvent* made : {gst_event_new_flush_start(), gst_event_new_flush_stop(FALSE)}) {
      const auto flush = own(made);
      gst_event_set_seqnum(made, self->own_flush_);
      if (!GST_PAD_IS_FLUSHING(pad)) self->flush_all(made);
    }
  }
  return self->base_event_(pad, parent, event);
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
    case GST_EVENT_FLUSH_START:
    case GST_EVENT_FLUSH_STOP:
      return flush_all(event.get());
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
  ended_ = false;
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
GstFlowReturn MainPad::finish(Ref<GstBuffer> buffer, bool used_elsewhere) {
  const GstFlowReturn flow = gst_aggregator_finish_buffer(aggregator_, buffer.release());
  unlinked_ = flow == GST_FLOW_NOT_LINKED && !used_elsewhere;
  if (flow == GST_FLOW_NOT_LINKED) return GST_FLOW_OK;
  if (flow != GST_FLOW_NOT_NEGOTIATED) return flow;
  GST_ELEMENT_FLOW_ERROR(aggregator_, flow);
  return GST_FLOW_ERROR;
}

}  // namespace cameo
