#include "elements/composite/side_pad.h"

#include "elements/common/memory/pools.h"
#include "elements/common/shell/guard.h"
#include "elements/common/shell/log.h"
#include "elements/common/stream/pads.h"
#include "lib/frame_view.h"

namespace cameo {
namespace {

// A background has no part in a loop of segments: a bin would wait for the end of its segment too.
// It plays on past the segment's stop, and past that of any earlier seek.
GstEvent* without_segment_flag(GstEvent* seek) {
  double rate = 1;
  GstFormat format{};
  GstSeekFlags flags{};
  GstSeekType start_type{};
  GstSeekType stop_type{};
  gint64 start = 0;
  gint64 stop = 0;
  gst_event_parse_seek(seek, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
  if ((flags & GST_SEEK_FLAG_SEGMENT) == 0) return gst_event_ref(seek);
  if (rate > 0) stop_type = GST_SEEK_TYPE_SET, stop = -1;
  GstEvent* plain =
      gst_event_new_seek(rate, format, static_cast<GstSeekFlags>(flags & ~GST_SEEK_FLAG_SEGMENT),
                         start_type, start, stop_type, stop);
  gst_event_set_seqnum(plain, gst_event_get_seqnum(seek));
  return plain;
}

SidePad& owner(GstPad* pad) { return *static_cast<SidePad*>(gst_pad_get_element_private(pad)); }

}  // namespace

SidePad::SidePad(GstElement* element, FrameQueue::Role role, Engine& engine, Query query)
    : element_(element), role_(role), engine_(engine), query_(std::move(query)), queue_(role) {}

GstPad* SidePad::request(GstPadTemplate* pad_template) {
  GstPad* pad = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (pad_) return nullptr;
    pad = gst_pad_new_from_template(pad_template, pad_template->name_template);
    pad_ = own(GST_PAD(gst_object_ref_sink(pad)));
  }
  connect(pad);
  was_linked_ = false;
  queue_.set_awaited(true);
  gst_element_add_pad(element_, pad);
  // The element may have been on its way to PAUSED, with its other pads already active.
  if (gst_pad_is_active(own(gst_element_get_static_pad(element_, "src")).get())) {
    gst_pad_set_active(pad, TRUE);
  }
  return pad;
}

// A pad that has left its element refuses data, so none of these runs after the element has gone.
void SidePad::connect(GstPad* pad) {
  gst_pad_set_element_private(pad, this);
  gst_pad_set_chain_function(pad, [](GstPad* self, GstObject* parent, GstBuffer* buffer) {
    return guarded(GST_ELEMENT(parent), GST_FLOW_ERROR,
                   [&] { return owner(self).chain(own(buffer)); });
  });
  gst_pad_set_event_full_function(pad, [](GstPad* self, GstObject* parent, GstEvent* event) {
    return guarded(GST_ELEMENT(parent), false, [&] { return owner(self).event(self, own(event)); })
               ? GST_FLOW_OK
               : GST_FLOW_NOT_NEGOTIATED;
  });
  gst_pad_set_query_function(pad, [](GstPad* self, GstObject* parent, GstQuery* query) {
    return guarded<gboolean>(GST_ELEMENT(parent), FALSE,
                             [&] { return owner(self).query(self, query); });
  });
  gst_pad_set_activatemode_function(
      pad, [](GstPad* self, GstObject* /*parent*/, GstPadMode mode, gboolean active) -> gboolean {
        owner(self).activate(active);
        return mode == GST_PAD_MODE_PUSH;
      });
  gst_pad_set_link_function(pad, [](GstPad* self, GstObject* /*parent*/, GstPad* /*peer*/) {
    owner(self).set_linked(true);
    return GST_PAD_LINK_OK;
  });
  gst_pad_set_unlink_function(
      pad, [](GstPad* self, GstObject* /*parent*/) { owner(self).set_linked(false); });
  gst_pad_set_iterate_internal_links_function(
      pad, [](GstPad* /*self*/, GstObject* /*parent*/) -> GstIterator* { return nullptr; });
  GST_PAD_SET_ACCEPT_TEMPLATE(pad);
  GST_OBJECT_FLAG_SET(pad, GST_PAD_FLAG_NEED_PARENT);
}

// gst-launch requests and releases the pad when it finds that a decoder has no output yet, and
// comes back later. The first frame should wait for that.
void SidePad::release() {
  const Ref<GstPad> leaving = pad();
  if (!leaving) return;
  if (was_linked_ || queue_.in_use()) queue_.set_awaited(false);
  gst_pad_set_active(leaving.get(), FALSE);
  gst_element_remove_pad(element_, leaving.get());
  {
    const std::lock_guard lock(mutex_);
    pad_.reset();
  }
  if (was_linked_) announce_latency();
}

Ref<GstPad> SidePad::pad() const {
  const std::lock_guard lock(mutex_);
  return own(pad_ ? GST_PAD(gst_object_ref(pad_.get())) : nullptr);
}

void SidePad::stop() {
  queue_.reset();
  queue_.set_awaited(pad() != nullptr);
}

void SidePad::activate(bool active) {
  queue_.set_flushing(!active);
  if (!active) return;
  gst_segment_init(&segment_, GST_FORMAT_UNDEFINED);
  info_.reset();
  orientation_ = {};
  knows_liveness_ = warned_ = false;
}

void SidePad::set_linked(bool linked) {
  was_linked_ = true;
  knows_liveness_ = false;
  queue_.set_awaited(linked);
}

void SidePad::announce_latency() const {
  if (role_ != FrameQueue::Role::key) return;
  gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
}

void SidePad::find_liveness() {
  const Ref<GstPad> asker = knows_liveness_ ? nullptr : pad();
  const std::optional<bool> live = asker ? is_live(asker.get()) : std::nullopt;
  if (!live) return;
  queue_.set_live(*live);
  knows_liveness_ = true;
}

void SidePad::follow(GstEvent* seek) {
  const Ref<GstPad> sender = pad();
  // A source that both streams share has made the seek already.
  if (!sender || flushed_by_ == gst_event_get_seqnum(seek)) return;
  if (role_ == FrameQueue::Role::key) {
    gst_pad_push_event(sender.get(), gst_event_ref(seek));
  } else if (is_flushing_seek(seek)) {
    gst_pad_push_event(sender.get(), without_segment_flag(seek));
  }
}

GstFlowReturn SidePad::chain(Ref<GstBuffer> buffer) {
  if (!info_) return GST_FLOW_NOT_NEGOTIATED;
  find_liveness();
  const DisplayTime span = display_time_of(segment_, buffer->pts, buffer->duration, info_->gst);
  try {
    layout_of(buffer.get(), *info_);
  } catch (const Error& error) {
    if (!GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_BUFFER_FLAG_GAP) &&
        !std::exchange(warned_, true)) {
      GST_ELEMENT_WARNING(element_, STREAM, FORMAT,
                          ("A frame of the %s is left out. %s",
                           role_ == FrameQueue::Role::key ? "key" : "background", error.what()),
                          (nullptr));
    }
    return queue_.push(nullptr, span);
  }
  return queue_.push(
      std::make_shared<Picture>(Picture{std::move(buffer), *info_, orientation_.current()}), span);
}

bool SidePad::event(GstPad* pad, Ref<GstEvent> event) {
  if (GST_EVENT_IS_SERIALIZED(event.get())) orientation_.follow(pad, event.get());
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_FLUSH_START:
      flushed_by_ = gst_event_get_seqnum(event.get());
      queue_.set_flushing(true);
      break;
    case GST_EVENT_FLUSH_STOP:
      queue_.set_flushing(false);
      break;
    case GST_EVENT_CAPS: {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event.get(), &caps);
      info_ = parse_caps(caps);
      knows_liveness_ = false;
      announce_latency();
      break;
    }
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment(event.get(), &segment_);
      queue_.set_ended(false);
      break;
    case GST_EVENT_GAP: {
      GstClockTime pts = 0;
      GstClockTime duration = 0;
      gst_event_parse_gap(event.get(), &pts, &duration);
      find_liveness();
      queue_.push(nullptr,
                  display_time_of(segment_, pts, duration, info_ ? info_->gst : GstVideoInfo{}));
      break;
    }
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_EOS:
      queue_.set_ended(true);
      break;
    default:
      break;
  }
  return true;
}

bool SidePad::query(GstPad* pad, GstQuery* query) {
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_ALLOCATION:
      if (is_flushing(pad)) return false;
      // Besides those that wait: the current frame, the last one drawn, and one on its way in.
      accept_any_layout(query);
      propose_pool(element_, query, engine_.gpu(), FrameQueue::kAhead + 3);
      return true;
    case GST_QUERY_CAPS:
    case GST_QUERY_ACCEPT_CAPS:
      return gst_pad_query_default(pad, GST_OBJECT(element_), query);
    default:
      return query_(query, [] { return false; });
  }
}

}  // namespace cameo
