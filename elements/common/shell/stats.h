// The `stats` property.
#pragma once

#include <gst/gst.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "kernels/ops/backend.h"

namespace cameo {

// Any thread may call any method.
class Stats {
 public:
  void reset();
  std::shared_ptr<Counters> counters() const;

  void set_backend(const Backend& backend);
  // Counts and logs a frame whose work began at `start`, by gst_util_get_timestamp().
  void add_frame(GstClockTime start, GstClockTime pts);

  // Fields that only some elements have. reset() keeps them, with empty values.
  void add(const std::string& name, guint64 amount);
  void set(const std::string& name, const std::string& words);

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
  std::map<std::string, guint64> counts_;
  std::map<std::string, std::string> words_;
};

}  // namespace cameo
