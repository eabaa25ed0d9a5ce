// The `stats` property.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <mutex>
#include <string>

#include "kernels/core/backend.h"

namespace cameo {

// Any thread may call any method.
class Stats {
 public:
  void reset();
  std::shared_ptr<Counters> counters() const;

  void set_backend(const Backend& backend);
  // `start` is from gst_util_get_timestamp().
  void add_frame(GstClockTime start);

  GstStructure* to_structure() const;

 private:
  struct Values {
    std::shared_ptr<Counters> counters = std::make_shared<Counters>();
    std::string backend = "none";
    std::string device;
    guint64 frames = 0;
    GstClockTime last = 0;
    GstClockTime total = 0;
    GstClockTime longest = 0;
  };

  mutable std::mutex mutex_;
  Values values_;
};

}  // namespace cameo
