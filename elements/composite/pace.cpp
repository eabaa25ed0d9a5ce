#include "elements/composite/pace.h"

#include <algorithm>

namespace cameo {
namespace {

using std::chrono::nanoseconds;

GstClockTime frame_time(GstPad* pad) {
  const auto caps = own(gst_pad_get_current_caps(pad));
  GstVideoInfo info;
  const bool known = caps && gst_video_info_from_caps(&info, caps.get()) && info.fps_n > 0;
  return known ? gst_util_uint64_scale_int(GST_SECOND, info.fps_d, info.fps_n) : GST_SECOND / 30;
}

Timeout until_stalled(const CompositeSettings& settings) {
  return {std::chrono::milliseconds(settings.stall_timeout_ms), {}, true};
}

}  // namespace

void Pace::forget() {
  const std::lock_guard lock(mutex_);
  latency_.reset();
}

// The element holds no frames, so the most that the stream can be delayed stays upstream's.
bool Pace::answer_latency(GstQuery* query, const CompositeSettings& settings) {
  constexpr GstClockTime kLongest = G_MAXINT64 / 4;  // Sums of times must not overflow.
  if (!gst_pad_peer_query(main_, query)) return false;
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query, &live, &least, &most);
  if (!live) least = 0, most = GST_CLOCK_TIME_NONE;
  Latency found{live != FALSE, least, least};

  if (const Ref<GstPad> pad = key_.pad()) {
    const auto of_key = own(gst_query_new_latency());
    gboolean key_live = FALSE;
    GstClockTime key_least = 0;
    if (gst_pad_peer_query(pad.get(), of_key.get())) {
      gst_query_parse_latency(of_key.get(), &key_live, &key_least, nullptr);
    }
    if (live || key_live) {
      // A key that is made from the same frame needs time for that.
      found.total = std::max(least, key_live ? key_least : 0) + frame_time(main_) +
                    std::min(settings.latency, kLongest);
      gst_query_set_latency(query, TRUE, found.total, most);
    }
  }
  const std::lock_guard lock(mutex_);
  latency_ = found;
  return true;
}

// No answer counts as not live.
Pace::Latency Pace::latency(const CompositeSettings& settings) {
  std::unique_lock lock(mutex_);
  if (!latency_) {
    lock.unlock();
    answer_latency(own(gst_query_new_latency()).get(), settings);
    lock.lock();
  }
  return latency_.value_or(Latency{});
}

Timeout Pace::for_background(const CompositeSettings& settings) {
  return latency(settings).live ? Timeout{} : until_stalled(settings);
}

Timeout Pace::for_key(const DisplayTime& frame, const CompositeSettings& settings) {
  const Latency now = latency(settings);
  if (!now.live) return until_stalled(settings);
  const auto total = static_cast<GstClockTimeDiff>(now.total);
  // A frame that comes late gives a key that has kept up the same time as ever.
  Timeout timeout{.in_step = nanoseconds(total - static_cast<GstClockTimeDiff>(now.upstream))};
  const GstClockTime running = gst_element_get_current_running_time(element_);
  if (frame.start && GST_CLOCK_TIME_IS_VALID(running)) {
    const GstClockTimeDiff left = *frame.start + total - static_cast<GstClockTimeDiff>(running);
    timeout.always = nanoseconds(std::clamp<GstClockTimeDiff>(left, 0, total));
  }
  return timeout;
}

}  // namespace cameo
