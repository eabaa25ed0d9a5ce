#include "tools/command/media/player.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "kernels/core/error.h"

namespace cameo::command {
namespace {

std::string media_type_of(const GstCaps* caps) {
  return caps != nullptr && gst_caps_get_size(caps) > 0
             ? gst_structure_get_name(gst_caps_get_structure(caps, 0))
             : "";
}

}  // namespace

Player::Player(const std::string& path, const char* opener, OnStream on_stream)
    : pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))),
      opener_(add(opener)),
      on_stream_(std::move(on_stream)) {
  GstElement* source = add("filesrc");
  g_object_set(source, "location", path.c_str(), nullptr);
  gst_element_link(source, opener_);
  // A verdict must not depend on the machine's graphics card.
  // Without a limit in time, the sound of a small video runs many minutes ahead of its picture.
  if (std::string_view(opener) == "decodebin")
    g_object_set(opener_, "force-sw-decoders", TRUE, "max-size-time", guint64{10 * GST_SECOND},
                 nullptr);
  const auto added = [](GstElement* /*opener*/, GstPad* pad, Player* self) {
    self->take_stream(pad);
  };
  g_signal_connect(opener_, "pad-added", G_CALLBACK(+added), this);
  const auto unknown = [](GstElement* /*opener*/, GstPad* /*pad*/, GstCaps* caps, Player* self) {
    const std::string type = media_type_of(caps);
    if (!type.starts_with("video/") && !type.starts_with("audio/")) return;
    self->fail(text("Nothing here decodes ", type,
                    ". Install gstreamer1.0-libav, or the plugin for that format."));
  };
  g_signal_connect(opener_, "unknown-type", G_CALLBACK(+unknown), this);
}

Player::~Player() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

GstElement* Player::add(const char* factory, const char* name) {
  const Ref<GstElement> element = make_element(factory, name);
  gst_bin_add(GST_BIN(pipeline_.get()), element.get());
  return element.get();
}

GstElement* Player::add_sink() {
  GstElement* sink = add("fakesink");
  g_object_set(sink, "async", FALSE, "enable-last-sample", FALSE, nullptr);
  const std::lock_guard lock(mutex_);
  sinks_.push_back(sink);
  return sink;
}

void Player::fail(const std::string& cause) {
  GST_ELEMENT_ERROR(opener_, STREAM, FAILED, ("%s", cause.c_str()), (nullptr));
}

void Player::take_stream(GstPad* pad) try {
  const Ref<GstCaps> caps = own(gst_pad_has_current_caps(pad) ? gst_pad_get_current_caps(pad)
                                                              : gst_pad_query_caps(pad, nullptr));
  on_stream_(pad, media_type_of(caps.get()));
} catch (const std::exception& error) {
  fail(error.what());
}

void Player::watch(GstPad* pad, Observer observer) {
  using Call = std::function<void(GstPad*, GstBuffer*)>;
  auto* call = new Call([this, observer = std::move(observer)](GstPad* from, GstBuffer* buffer) {
    const std::lock_guard lock(mutex_);
    ++buffers_;
    const auto event = own(gst_pad_get_sticky_event(from, GST_EVENT_SEGMENT, 0));
    const GstSegment* segment = nullptr;
    if (event) gst_event_parse_segment(event.get(), &segment);
    if (segment == nullptr || segment->format != GST_FORMAT_TIME) return;
    if (segment->start > segment->time)
      skipped_ = std::max(skipped_, segment->start - segment->time);
    const GstClockTime start =
        gst_segment_to_stream_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
    if (!GST_CLOCK_TIME_IS_VALID(start)) return;
    const GstClockTime end =
        start + (GST_BUFFER_DURATION_IS_VALID(buffer) ? GST_BUFFER_DURATION(buffer) : 0);
    reached_ = std::max(reached_, end);
    observer(start, end);
  });
  const auto probe = [](GstPad* from, GstPadProbeInfo* info, gpointer data) {
    (*static_cast<Call*>(data))(from, GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, probe, call,
                    [](gpointer data) { delete static_cast<Call*>(data); });
}

std::string Player::play(const std::function<void(double)>& progress) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kPatience(30);
  const auto bus = own(gst_element_get_bus(pipeline_.get()));
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  uint64_t seen = 0;
  for (Clock::time_point moved = Clock::now(); Clock::now() - moved < kPatience;) {
    const auto message = own(gst_bus_timed_pop_filtered(
        bus.get(), 200 * GST_MSECOND,
        static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    if (gint64 duration = -1; gst_element_query_duration(opener_, GST_FORMAT_TIME, &duration))
      duration_ = duration;
    if (message)
      return GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR ? cause_in(message.get()) : "";
    const std::lock_guard lock(mutex_);
    if (std::exchange(seen, buffers_) != buffers_) moved = Clock::now();
    // A bin loses its end now and then, if two threads report its states out of order.
    if (Clock::now() - moved > std::chrono::seconds(1) && !sinks_.empty() &&
        std::ranges::all_of(sinks_,
                            [](GstElement* sink) { return GST_PAD_IS_EOS(sink->sinkpads->data); }))
      return "";
    if (progress && duration_ > 0 && GST_CLOCK_TIME_IS_VALID(duration_)) {
      progress(std::min(static_cast<double>(reached_) / static_cast<double>(duration_), 1.0));
    }
  }
  return text("Nothing was decoded for ", kPatience.count(), " s.");
}

void feed(GstPad* pad, GstElement* element) {
  gst_element_sync_state_with_parent(element);
  gst_pad_link(pad, pad_of(element, "sink").get());
}

}  // namespace cameo::command
