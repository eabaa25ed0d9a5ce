// Move-only handles for GStreamer's and GLib's objects.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>

namespace cameo::test {

struct Release {
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstBus* bus) const { gst_object_unref(bus); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstElement* element) const { gst_object_unref(element); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstObject* object) const { gst_object_unref(object); }
  void operator()(GstPad* pad) const { gst_object_unref(pad); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(gchar* text) const { g_free(text); }
};

template <class T>
using Owned = std::unique_ptr<T, Release>;

// Frees the text. Null counts as empty.
inline std::string take_string(gchar* text) {
  const Owned<gchar> owned(text);
  return text != nullptr ? text : "";
}

// A buffer with the caps that describe it.
struct Frame {
  Owned<GstCaps> caps;
  Owned<GstBuffer> buffer;
};

}  // namespace cameo::test
