// Plays a video with GStreamer's decoders.
#include "elements/common/stream/orientation.h"
#include "elements/composite/lap.h"
#include "kernels/core/error.h"

namespace cameo {
namespace {

class VideoLap : public Lap {
 public:
  // A hardware decoder may have too few buffers to lend them out.
  explicit VideoLap(const std::string& uri) {
    GstElement* pipeline = gst_parse_launch_full(
        "uridecodebin name=decoder force-sw-decoders=true ! video/x-raw ! appsink name=sink "
        "sync=false max-buffers=1 enable-last-sample=false",
        nullptr, GST_PARSE_FLAG_FATAL_ERRORS, nullptr);
    if (pipeline == nullptr) throw Error(Fault::not_found, "GStreamer's base plugins are missing.");
    pipeline_.reset(GST_ELEMENT(gst_object_ref_sink(pipeline)));
    sink_.reset(gst_bin_get_by_name(GST_BIN(pipeline), "sink"));
    const auto decoder = own(gst_bin_get_by_name(GST_BIN(pipeline), "decoder"));
    g_object_set(decoder.get(), "uri", uri.c_str(), nullptr);
    const auto is_wanted = [](GstElement* bin, GstPad* /*pad*/, GstCaps* caps) -> gboolean {
      if (!is_too_large(caps)) return !to_string(caps).starts_with("audio/");
      GST_ELEMENT_ERROR(bin, STREAM, FORMAT, ("%s", kTooLarge), (nullptr));
      return FALSE;
    };
    g_signal_connect(decoder.get(), "autoplug-continue", G_CALLBACK(+is_wanted), nullptr);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
  }
  ~VideoLap() override { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  Step next(const std::atomic<bool>& abandoned) override {
    for (gboolean ended = FALSE; !abandoned && !ended;) {
      GstSample* sample = nullptr;
      g_signal_emit_by_name(sink_.get(), "try-pull-sample", GstClockTime{10 * GST_MSECOND},
                            &sample);
      if (sample != nullptr) return step_of(own(sample).get());
      g_object_get(sink_.get(), "eos", &ended, nullptr);
      if (const auto message =
              own(gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline_.get()), GST_MESSAGE_ERROR))) {
        GError* error = nullptr;
        gst_message_parse_error(message.get(), &error, nullptr);
        throw Error(Fault::frame, take_message(error));
      }
    }
    return {};
  }

 private:
  Step step_of(GstSample* sample) {
    GstBuffer* buffer = gst_sample_get_buffer(sample);
    const PicturePtr picture = upright_picture(
        own(gst_buffer_ref(buffer)), gst_sample_get_caps(sample),
        tagged_orientation(own(gst_element_get_static_pad(sink_.get(), "sink")).get()));
    // After the first frame, matroskademux moves its segment's start back to that of the sound.
    const GstSegment& segment = *gst_sample_get_segment(sample);
    if (!segment_ || segment.base != segment_->base) segment_ = segment;
    return {picture, display_time_of(*segment_, buffer->pts, buffer->duration, picture->info.gst)};
  }

  Ref<GstElement> pipeline_, sink_;
  std::optional<GstSegment> segment_;
};

}  // namespace

std::unique_ptr<Lap> play_video(const std::string& uri) { return std::make_unique<VideoLap>(uri); }

}  // namespace cameo
