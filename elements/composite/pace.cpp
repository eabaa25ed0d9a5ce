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

}  // namespace

// The key's latency goes into the answer from the main pad's peer, because the aggregator sizes
// that pad's queue by it. The camera can then go on while its frames wait.
Pace::Pace(GstAggregator* aggregator, GstPad* main, SidePad& key)
    : aggregator_(aggregator), main_(main), key_(key) {
  const auto probe = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer self) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) static_cast<Pace*>(self)->add_key(query);
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(
      main,
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PULL),
      probe, this, nullptr);
}

void Pace::add_key(GstQuery* answer) {
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(answer, &live, &least, &most);
  if (!live) least = 0, most = GST_CLOCK_TIME_NONE;
  {
    const std::lock_guard lock(mutex_);
    latency_.live = live;
    latency_.upstream = least;
  }
  const Ref<GstPad> pad = key_.pad();
  if (!pad) return;
  const auto query = own(gst_query_new_latency());
  gboolean key_live = FALSE;
  GstClockTime key_least = 0;
  if (gst_pad_peer_query(pad.get(), query.get())) {
    gst_query_parse_latency(query.get(), &key_live, &key_least, nullptr);
  }
  if (!live && !key_live) return;
  // A key that is made from the same frame needs time for that.
  const GstClockTime added = std::max(least, key_live ? key_least : 0) - least + frame_time(main_);
  gst_query_set_latency(answer, TRUE, least + added,
                        GST_CLOCK_TIME_IS_VALID(most) ? most + added : most);
}

void Pace::forget() {
  const std::lock_guard lock(mutex_);
  latency_.known = false;
}

void Pace::observe(GstQuery* answer) {
  const std::lock_guard lock(mutex_);
  gst_query_parse_latency(answer, nullptr, &latency_.total, nullptr);
  latency_.known = true;
}

Pace::Latency Pace::latency() {
  std::unique_lock lock(mutex_);
  if (!latency_.known) {
    lock.unlock();
    gst_pad_query(aggregator_->srcpad, own(gst_query_new_latency()).get());
    lock.lock();
  }
  return latency_;
}

Patience Pace::for_background(std::chrono::milliseconds stall_timeout) {
  return latency().live ? Patience{} : Patience{stall_timeout, {}, true};
}

Patience Pace::for_key(const Span& frame, std::chrono::milliseconds stall_timeout) {
  const Latency now = latency();
  if (!now.live) return {stall_timeout, {}, true};
  const auto total = static_cast<GstClockTimeDiff>(now.total);
  // A frame that comes late gives a key that has kept up the same time as ever.
  Patience patience{.in_step = nanoseconds(total - static_cast<GstClockTimeDiff>(now.upstream))};
  const GstClockTime running = gst_element_get_current_running_time(GST_ELEMENT(aggregator_));
  if (frame.start && GST_CLOCK_TIME_IS_VALID(running)) {
    const GstClockTimeDiff left = *frame.start + total - static_cast<GstClockTimeDiff>(running);
    patience.always = nanoseconds(std::clamp<GstClockTimeDiff>(left, 0, total));
  }
  return patience;
}

}  // namespace cameo
