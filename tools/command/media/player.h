// Runs a GStreamer pipeline on a file, to its end.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "kernels/core/buffer.h"
#include "tools/command/media/gstreamer.h"

namespace cameo::command {

class Player : Pinned {
 public:
  // Makes the pad's elements with add(), and links it. It is called on another thread.
  using OnStream = std::function<void(GstPad* pad, std::string_view media_type)>;

  // `opener` is decodebin or parsebin.
  Player(const std::string& path, const char* opener, OnStream on_stream);
  ~Player();

  // Adds an element, which the pipeline owns. Throws if it is not installed.
  GstElement* add(const char* factory, const char* name = nullptr);
  // Adds a sink that takes anything at once.
  GstElement* add_sink();
  // Calls `observer` with the end of each buffer on a pad, in stream time, and with its start.
  using Observer = std::function<void(GstClockTime start, GstClockTime end)>;
  void watch(GstPad* pad, Observer observer);

  // Returns the cause if it ends in an error, or stands still for long. `progress` gets fractions.
  std::string play(const std::function<void(double)>& progress = {});
  // Returns what the container says, or GST_CLOCK_TIME_NONE.
  GstClockTime duration() const { return duration_; }
  // Returns how far into its own timestamps a watched stream starts.
  GstClockTime skipped() const { return skipped_; }

 private:
  void take_stream(GstPad* pad);
  void fail(const std::string& cause);

  Ref<GstElement> pipeline_;
  GstElement* opener_;
  OnStream on_stream_;
  GstClockTime duration_ = GST_CLOCK_TIME_NONE;
  std::mutex mutex_;  // Held while a callback runs.
  std::vector<GstElement*> sinks_;
  uint64_t buffers_ = 0;
  GstClockTime reached_ = 0;
  GstClockTime skipped_ = 0;
};

// Links a pad to an element's sink, and brings the element to the pipeline's state.
void feed(GstPad* pad, GstElement* element);

}  // namespace cameo::command
