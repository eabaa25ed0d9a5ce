// Writes the lines of CAMEO_LOG to GStreamer's log. Each element has a category of its own name, as
// in GST_DEBUG=cameosegment:5, and the category `cameo` stands for all of them.
#pragma once

#include <gst/gst.h>

#include "kernels/core/log.h"
#include "lib/ref.h"

GST_DEBUG_CATEGORY_EXTERN(cameo_debug);
#undef GST_CAT_DEFAULT
#define GST_CAT_DEFAULT cameo_debug

namespace cameo {

class ElementLog final : public LogSink {
 public:
  ElementLog(GstElement* element, GstDebugCategory* category)
      : element_(element), category_(category) {}

  bool wants(LogLevel level) const override {
    return is_on(category_, level) || is_on(cameo_debug, level);
  }

  void write(LogLevel level, const char* file, const char* function, int line,
             const std::string& message) const override {
    gst_debug_log_literal(is_on(category_, level) ? category_ : cameo_debug,
                          static_cast<GstDebugLevel>(level), file, function, line,
                          G_OBJECT(element_), message.c_str());
  }

 private:
  static bool is_on(GstDebugCategory* category, LogLevel level) {
    return static_cast<int>(level) <= gst_debug_category_get_threshold(category);
  }

  GstElement* element_;
  GstDebugCategory* category_;
};

// Logs the caps of a caps event, and ignores any other event.
inline void log_caps(GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return;
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  CAMEO_LOG(info, "The input is ", to_string(caps));
}

}  // namespace cameo
