// The latency that an outside key adds, and how long a frame may wait for its other inputs.
#pragma once

#include "elements/composite/side_pad.h"

namespace cameo {

class Pace : Pinned {
 public:
  Pace(GstAggregator* aggregator, GstPad* main, SidePad& key);

  // Any thread may call these two.
  void forget();
  // Takes note of the element's answer to a latency query.
  void observe(GstQuery* answer);

  // A live stream waits for nothing but its key, and only within the latency that it reports. Any
  // other waits until the input stalls, which makes its result repeatable.
  Patience for_key(const Span& frame, std::chrono::milliseconds stall_timeout);
  Patience for_background(std::chrono::milliseconds stall_timeout);

 private:
  struct Latency {
    bool known = false;
    bool live = false;          // The main stream.
    GstClockTime upstream = 0;  // The main stream's.
    GstClockTime total = 0;
  };

  Latency latency();
  void add_key(GstQuery* answer);

  GstAggregator* aggregator_;
  GstPad* main_;
  SidePad& key_;
  std::mutex mutex_;  // No other lock is taken under it.
  Latency latency_;
};

}  // namespace cameo
