#include "elements/common/shell/stats.h"
#include "kernels/core/log.h"
#include "lib/ref.h"

#include <algorithm>

namespace cameo {

void Stats::reset() {
  const std::lock_guard lock(mutex_);
  values_ = {};
  for (auto& count : counts_) count.second = 0;
  for (auto& words : words_) words.second.clear();
}

std::shared_ptr<Counters> Stats::counters() const {
  const std::lock_guard lock(mutex_);
  return values_.counters;
}

void Stats::set_backend(const Backend& backend) {
  const std::lock_guard lock(mutex_);
  values_.backend = backend.gpu() ? "vulkan" : "cpu";
  values_.device = backend.device_name();
}

void Stats::add_frame(GstClockTime start, GstClockTime pts) {
  const GstClockTime spent = gst_util_get_timestamp() - start;
  CAMEO_LOG(frame, "The frame at ",
            own(g_strdup_printf("%" GST_TIME_FORMAT, GST_TIME_ARGS(pts))).get(), " took ",
            spent / GST_USECOND, " us");
  const std::lock_guard lock(mutex_);
  ++values_.frames;
  values_.last = spent;
  values_.total += spent;
  values_.longest = std::max(values_.longest, spent);
}

void Stats::add(const std::string& name, guint64 amount) {
  const std::lock_guard lock(mutex_);
  counts_[name] += amount;
}

void Stats::set(const std::string& name, const std::string& words) {
  const std::lock_guard lock(mutex_);
  words_[name] = words;
}

GstStructure* Stats::to_structure() const {
  const std::lock_guard lock(mutex_);
  GstStructure* stats = gst_structure_new("application/x-cameo-stats", "backend", G_TYPE_STRING,
                                          values_.backend.c_str(), "device", G_TYPE_STRING,
                                          values_.device.c_str(), nullptr);
  const auto count = [&](const char* name, guint64 value) {
    gst_structure_set(stats, name, G_TYPE_UINT64, value, nullptr);
  };
  count("frames", values_.frames);
  count("time-last", values_.last);
  count("time-mean", values_.total / std::max<guint64>(values_.frames, 1));
  count("time-max", values_.longest);
  count("submits", values_.counters->submits);
  count("dispatches", values_.counters->dispatches);
  count("upload-bytes", values_.counters->upload_bytes);
  count("readback-bytes", values_.counters->readback_bytes);
  for (const auto& [name, value] : counts_) count(name.c_str(), value);
  for (const auto& [name, words] : words_) {
    gst_structure_set(stats, name.c_str(), G_TYPE_STRING, words.c_str(), nullptr);
  }
  return stats;
}

}  // namespace cameo
