// Move-only owners of GStreamer's objects. A raw pointer borrows.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>

namespace cameo {

struct Unref {
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstContext* context) const { gst_context_unref(context); }
  void operator()(GstEvent* event) const { gst_event_unref(event); }
  void operator()(GstMemory* memory) const { gst_memory_unref(memory); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
  void operator()(gchar* string) const { g_free(string); }
  template <class Object>
  void operator()(Object* object) const {
    gst_object_unref(object);
  }
};

template <class T>
using Ref = std::unique_ptr<T, Unref>;

// Takes over a reference.
template <class T>
Ref<T> own(T* pointer) {
  return Ref<T>(pointer);
}

// Adds a reference that any number of holders share.
inline std::shared_ptr<GstBuffer> hold(GstBuffer* buffer) {
  return {gst_buffer_ref(buffer), Unref()};
}

// Keeps what also fits `filter`, which may be null, in the filter's order.
inline Ref<GstCaps> filtered(Ref<GstCaps> caps, GstCaps* filter) {
  if (filter == nullptr) return caps;
  return own(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
}

// Frees the error.
inline std::string take_message(GError* error) {
  std::string message = error != nullptr ? error->message : "Unknown cause";
  g_clear_error(&error);
  return message;
}

inline std::string to_string(const GstCaps* caps) { return own(gst_caps_to_string(caps)).get(); }

}  // namespace cameo
