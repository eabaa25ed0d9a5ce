// What the subcommands share in their use of GStreamer.
#pragma once

#include <string>

#include "lib/ref.h"

namespace cameo::command {

// Starts GStreamer, and loads the plugin that belongs to this command unless it has one. Throws if
// there is none.
void start_gstreamer();

// Both throw if an element is not installed. The description is in gst-launch-1.0's syntax, and the
// bin gets the sink of an element that is named first, and the source of one that is named last.
Ref<GstElement> make_element(const char* factory, const char* name = nullptr);
Ref<GstElement> make_bin(const std::string& description);

inline Ref<GstPad> pad_of(GstElement* element, const char* name) {
  return own(gst_element_get_static_pad(element, name));
}

// Returns the text of an error or a warning.
std::string cause_in(GstMessage* message);

}  // namespace cameo::command
