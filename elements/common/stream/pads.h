// Answers questions about pads and events for which GStreamer has no call.
#pragma once

#include <optional>
#include <vector>

#include "lib/ref.h"

namespace cameo {

inline bool is_flushing(GstPad* pad) {
  GST_OBJECT_LOCK(pad);
  const bool flushing = GST_PAD_IS_FLUSHING(pad);
  GST_OBJECT_UNLOCK(pad);
  return flushing;
}

// Whether the stream that comes to a sink pad is live. It is empty if upstream cannot say yet.
inline std::optional<bool> is_live(GstPad* pad) {
  const auto query = own(gst_query_new_latency());
  if (!gst_pad_peer_query(pad, query.get())) return std::nullopt;
  gboolean live = FALSE;
  gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  return live != FALSE;
}

inline bool is_flushing_seek(GstEvent* seek) {
  GstSeekFlags flags{};
  gst_event_parse_seek(seek, nullptr, nullptr, &flags, nullptr, nullptr, nullptr, nullptr);
  return (flags & GST_SEEK_FLAG_FLUSH) != 0;
}

// Returns the pads of the same element to which a pad passes things on.
inline std::vector<Ref<GstPad>> internal_links_of(GstPad* pad) {
  std::vector<Ref<GstPad>> pads;
  GstIterator* links = gst_pad_iterate_internal_links(pad);
  if (links == nullptr) return pads;
  GValue item = G_VALUE_INIT;
  for (; gst_iterator_next(links, &item) == GST_ITERATOR_OK; g_value_unset(&item))
    pads.emplace_back(GST_PAD(g_value_dup_object(&item)));
  gst_iterator_free(links);
  return pads;
}

// Whatever `pad` passes on by default goes to `other` alone.
inline void link_inside(GstPad* pad, GstPad* other) {
  const auto iterate = [](GstPad* self, GstObject* /*parent*/) {
    GValue value = G_VALUE_INIT;
    g_value_set_object(g_value_init(&value, GST_TYPE_PAD), self->iterintlinkdata);
    GstIterator* links = gst_iterator_new_single(GST_TYPE_PAD, &value);
    g_value_unset(&value);
    return links;
  };
  gst_pad_set_iterate_internal_links_function_full(pad, iterate, other, nullptr);
}

}  // namespace cameo
