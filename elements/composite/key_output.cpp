#include "elements/composite/key_output.h"

#include <utility>
#include <vector>

#include "elements/common/shell/guard.h"

namespace cameo {
namespace {

KeyOutput& owner(GstPad* pad) { return *static_cast<KeyOutput*>(gst_pad_get_element_private(pad)); }

// The key is a stream of its own in the fill's group.
void repeat(GstPad* pad, GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_STREAM_START) {
    gst_pad_push_event(pad, gst_event_ref(event));
    return;
  }
  const gchar* id = nullptr;
  gst_event_parse_stream_start(event, &id);
  GstEvent* start = gst_event_new_stream_start((std::string(id) + "/key").c_str());
  guint group = 0;
  if (gst_event_parse_group_id(event, &group)) gst_event_set_group_id(start, group);
  gst_pad_push_event(pad, start);
}

}  // namespace

GstPad* KeyOutput::request(GstPadTemplate* pad_template) {
  auto made = own(GST_PAD(gst_object_ref_sink(gst_pad_new_from_template(pad_template, "key"))));
  GstPad* pad = made.get();
  gst_pad_set_element_private(pad, this);
  GST_OBJECT_FLAG_SET(pad, GST_PAD_FLAG_NEED_PARENT);
  gst_pad_set_query_function(pad, [](GstPad* self, GstObject* /*parent*/, GstQuery* query) {
    return gst_pad_query(owner(self).fill_, query);
  });
  gst_pad_set_event_function(pad, [](GstPad* self, GstObject* parent, GstEvent* given) {
    auto event = own(given);
    // Only the fill's sink decides which frames are dropped.
    if (GST_EVENT_TYPE(given) == GST_EVENT_QOS) return gboolean{TRUE};
    if (GST_EVENT_TYPE(given) == GST_EVENT_RECONFIGURE) gst_pad_mark_reconfigure(owner(self).fill_);
    return guarded<gboolean>(GST_ELEMENT(parent), FALSE,
                             [&] { return owner(self).upstream_(self, std::move(event)); });
  });
  // Events must not be lost on it once the streaming thread can see it.
  if (gst_pad_is_active(fill_)) gst_pad_set_active(pad, TRUE);
  {
    const std::lock_guard lock(mutex_);
    if (pad_) return nullptr;
    pad_ = std::move(made);
    behind_ = true;
  }
  gst_element_add_pad(element_, pad);
  return pad;
}

void KeyOutput::release() {
  Ref<GstPad> leaving;
  {
    const std::lock_guard lock(mutex_);
    leaving = std::move(pad_);
  }
  if (!leaving) return;
  gst_pad_set_active(leaving.get(), FALSE);
  gst_element_remove_pad(element_, leaving.get());
}

Ref<GstPad> KeyOutput::pad() const {
  const std::lock_guard lock(mutex_);
  return own(pad_ ? GST_PAD(gst_object_ref(pad_.get())) : nullptr);
}

bool KeyOutput::linked() const {
  const Ref<GstPad> key = pad();
  return key && gst_pad_is_linked(key.get());
}

Ref<GstCaps> KeyOutput::narrow(Ref<GstCaps> caps) const {
  const Ref<GstPad> key = pad();
  if (!key) return caps;
  auto both = filtered(own(gst_pad_peer_query_caps(key.get(), nullptr)), caps.get());
  return gst_caps_is_empty(both.get()) ? std::move(caps) : std::move(both);
}

// Says whether the pad was behind.
bool KeyOutput::catch_up(GstPad* pad) {
  {
    const std::lock_guard lock(mutex_);
    if (pad != pad_.get() || !std::exchange(behind_, false)) return false;
  }
  using Events = std::vector<Ref<GstEvent>>;
  Events events;
  const auto collect = [](GstPad* /*fill*/, GstEvent** event, gpointer list) -> gboolean {
    static_cast<Events*>(list)->push_back(own(gst_event_ref(*event)));
    return TRUE;
  };
  gst_pad_sticky_events_foreach(fill_, collect, &events);
  for (const Ref<GstEvent>& event : events) repeat(pad, event.get());
  return true;
}

void KeyOutput::follow(GstEvent* event) {
  const Ref<GstPad> key = pad();
  if (!key) return;
  const bool in_stream =
      GST_EVENT_IS_SERIALIZED(event) && GST_EVENT_TYPE(event) != GST_EVENT_FLUSH_STOP;
  const bool sent = in_stream && catch_up(key.get()) && GST_EVENT_IS_STICKY(event);
  if (!sent) repeat(key.get(), event);
}

GstFlowReturn KeyOutput::push(Ref<GstBuffer> buffer) {
  const Ref<GstPad> key = pad();
  if (!key) return GST_FLOW_OK;
  catch_up(key.get());
  const GstFlowReturn flow = gst_pad_push(key.get(), buffer.release());
  return flow < GST_FLOW_EOS ? flow : GST_FLOW_OK;
}

}  // namespace cameo
