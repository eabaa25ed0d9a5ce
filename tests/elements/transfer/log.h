// Collects GStreamer's debug log of some categories, in place of printing it.
#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

namespace cameo::test {

class Log {
 public:
  Log(const char* categories, GstDebugLevel level) : categories_(categories) {
    gst_debug_remove_log_function(gst_debug_log_default);
    gst_debug_add_log_function(add, this, nullptr);
    gst_debug_set_active(TRUE);
    gst_debug_set_threshold_for_name(categories, level);
  }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() {
    gst_debug_unset_threshold_for_name(categories_);
    gst_debug_remove_log_function_by_data(this);
    gst_debug_add_log_function(gst_debug_log_default, nullptr, nullptr);
  }

  // Of the lines so far that contain the text.
  int count(const std::string& text) const {
    const std::lock_guard lock(mutex_);
    return static_cast<int>(std::count_if(lines_.begin(), lines_.end(), [&](const auto& line) {
      return line.find(text) != std::string::npos;
    }));
  }

 private:
  static void add(GstDebugCategory* /*category*/, GstDebugLevel /*level*/, const gchar* /*file*/,
                  const gchar* /*function*/, gint /*line*/, GObject* /*object*/,
                  GstDebugMessage* message, gpointer data) {
    const gchar* text = gst_debug_message_get(message);
    auto* log = static_cast<Log*>(data);
    const std::lock_guard lock(log->mutex_);
    log->lines_.emplace_back(text != nullptr ? text : "");
  }

  const char* categories_;
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
};

}  // namespace cameo::test
