// Reports the latency that an outside key adds, and decides how long a frame waits for side inputs.
#pragma once

#include "elements/composite/settings.h"
#include "elements/composite/side_pad.h"

namespace cameo {

class Pace : Pinned {
 public:
  Pace(GstElement* element, GstPad* main, SidePad& key)
      : element_(element), main_(main), key_(key) {}

  // Any thread may call these two.
  void forget();
  bool answer_latency(GstQuery* query, const CompositeSettings& settings);

  // A live stream waits for nothing but its key, and only within the latency that it reports. Any
  // other waits until the input stalls, which makes its result repeatable.
  Timeout for_key(const DisplayTime& frame, const CompositeSettings& settings);
  Timeout for_background(const CompositeSettings& settings);

 private:
  struct Latency {
    bool live = false;          // The main stream.
    GstClockTime upstream = 0;  // The main stream's.
    GstClockTime total = 0;
  };

  Latency latency(const CompositeSettings& settings);

  GstElement* element_;
  GstPad* main_;
  SidePad& key_;
  std::mutex mutex_;  // Guards `latency_`. No other lock is taken under it.
  std::optional<Latency> latency_;
};

}  // namespace cameo
