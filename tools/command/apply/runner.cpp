#include "tools/command/apply/runner.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <array>

#include "tools/command/media/gstreamer.h"
#include "tools/command/output.h"

namespace cameo::command {
namespace {

GstVideoFormat format_for(AVPixelFormat format) {
  static const std::map<AVPixelFormat, GstVideoFormat> kFormats{
      {AV_PIX_FMT_YUV420P, GST_VIDEO_FORMAT_I420},
      {AV_PIX_FMT_YUV422P, GST_VIDEO_FORMAT_Y42B},
      {AV_PIX_FMT_YUV444P, GST_VIDEO_FORMAT_Y444},
      {AV_PIX_FMT_YUV420P10LE, GST_VIDEO_FORMAT_I420_10LE},
      {AV_PIX_FMT_YUV422P10LE, GST_VIDEO_FORMAT_I422_10LE},
      {AV_PIX_FMT_YUVA420P, GST_VIDEO_FORMAT_A420},
      {AV_PIX_FMT_YUVA422P10LE, GST_VIDEO_FORMAT_A422_10LE},
      {AV_PIX_FMT_RGB24, GST_VIDEO_FORMAT_RGB},
      {AV_PIX_FMT_RGBA, GST_VIDEO_FORMAT_RGBA}};
  return kFormats.at(format);
}

// What the file leaves open keeps GStreamer's default for the size at which it was recorded.
GstVideoInfo info_for(const VideoPlan& plan) {
  const bool interlaced = plan.fields != AV_FIELD_PROGRESSIVE;
  const Size stored = plan.turn.turn(plan.upright);
  GstVideoInfo info;
  gst_video_info_set_format(&info, format_for(plan.format), stored.width, stored.height);
  GstVideoColorimetry colours = info.colorimetry;
  if (plan.range == AVCOL_RANGE_JPEG) colours.range = GST_VIDEO_COLOR_RANGE_0_255;
  if (const auto known = gst_video_color_matrix_from_iso(plan.matrix);
      known != GST_VIDEO_COLOR_MATRIX_UNKNOWN)
    colours.matrix = known;
  if (const auto known = gst_video_color_primaries_from_iso(plan.primaries);
      known != GST_VIDEO_COLOR_PRIMARIES_UNKNOWN)
    colours.primaries = known;
  if (const auto known = gst_video_transfer_function_from_iso(plan.transfer);
      known != GST_VIDEO_TRANSFER_UNKNOWN)
    colours.transfer = known;

  gst_video_info_set_interlaced_format(
      &info, format_for(plan.format),
      interlaced ? GST_VIDEO_INTERLACE_MODE_INTERLEAVED : GST_VIDEO_INTERLACE_MODE_PROGRESSIVE,
      plan.size.width, plan.size.height);
  info.colorimetry = colours;
  if (interlaced) {
    GST_VIDEO_INFO_FIELD_ORDER(&info) = plan.fields == AV_FIELD_TT
                                            ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
                                            : GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
  }
  if (GST_VIDEO_INFO_IS_YUV(&info)) {
    info.chroma_site = plan.siting == AVCHROMA_LOC_CENTER    ? GST_VIDEO_CHROMA_SITE_JPEG
                       : plan.siting == AVCHROMA_LOC_TOPLEFT ? GST_VIDEO_CHROMA_SITE_COSITED
                                                             : GST_VIDEO_CHROMA_SITE_MPEG2;
  }
  info.fps_n = plan.frame_rate.num;
  info.fps_d = plan.frame_rate.den;
  if (plan.pixel_aspect.num > 0) {
    info.par_n = plan.pixel_aspect.num;
    info.par_d = plan.pixel_aspect.den;
  }
  return info;
}

void copy_pixels(const GstVideoInfo& info, GstBuffer* buffer, AVFrame& frame, bool into_buffer) {
  GstVideoFrame mapped;
  require(gst_video_frame_map(&mapped, &info, buffer, into_buffer ? GST_MAP_WRITE : GST_MAP_READ),
          "a frame can be mapped");
  std::array<uint8_t*, 4> planes{};
  for (size_t i = 0; i < planes.size(); ++i) planes[i] = static_cast<uint8_t*>(mapped.data[i]);
  av_image_copy(into_buffer ? planes.data() : frame.data,
                into_buffer ? mapped.info.stride : frame.linesize,
                const_cast<const uint8_t**>(into_buffer ? frame.data : planes.data()),
                into_buffer ? frame.linesize : mapped.info.stride,
                static_cast<AVPixelFormat>(frame.format), frame.width, frame.height);
  gst_video_frame_unmap(&mapped);
}

}  // namespace

ElementRunner::ElementRunner(GstElement* element, const VideoPlan& plan, OnResult on_result)
    : pipeline_(make_element("pipeline")),
      source_(GST_PAD(gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC)))),
      info_(info_for(plan)),
      time_base_(plan.time_base),
      on_result_(std::move(on_result)) {
  const auto caps = own(gst_video_info_to_caps(&info_));
  const auto kind = own(GST_PAD_TEMPLATE(
      gst_object_ref_sink(gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps.get()))));
  sink_.reset(GST_PAD(gst_object_ref_sink(gst_pad_new_from_template(kind.get(), "sink"))));
  gst_pad_set_element_private(sink_.get(), this);
  gst_pad_set_chain_function(
      sink_.get(), [](GstPad* pad, GstObject* /*parent*/, GstBuffer* buffer) {
        auto* self = static_cast<ElementRunner*>(gst_pad_get_element_private(pad));
        const std::lock_guard lock(self->mutex_);
        self->results_.emplace_back(buffer);
        return GST_FLOW_OK;
      });
  gst_pad_set_event_function(
      sink_.get(), [](GstPad* /*pad*/, GstObject* /*parent*/, GstEvent* event) -> gboolean {
        gst_event_unref(event);
        return TRUE;
      });
  // A file is not live, so the elements wait for what a frame needs.
  gst_pad_set_query_function(source_.get(),
                             [](GstPad* pad, GstObject* parent, GstQuery* query) -> gboolean {
                               if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
                                 return gst_pad_query_default(pad, parent, query);
                               gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
                               return TRUE;
                             });
  gst_bin_add(GST_BIN(pipeline_.get()), element);
  gst_pad_link_full(source_.get(), pad_of(element, "sink").get(), GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_link_full(pad_of(element, "src").get(), sink_.get(), GST_PAD_LINK_CHECK_NOTHING);
  for (GstPad* pad : {source_.get(), sink_.get()}) gst_pad_set_active(pad, TRUE);
  try {
    collect(gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(source_.get(), gst_event_new_stream_start("file"));
    gst_pad_push_event(source_.get(), gst_event_new_caps(caps.get()));
    collect(gst_pad_push_event(source_.get(), gst_event_new_segment(&segment)));
  } catch (...) {
    gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
    throw;
  }
}

void ElementRunner::push(AVFrame& frame, const std::function<void(GstBuffer*)>& prepare) {
  constexpr AVRational kNanoseconds{1, GST_SECOND};
  Ref<GstBuffer> buffer = own(gst_buffer_new_allocate(nullptr, info_.size, nullptr));
  copy_pixels(info_, buffer.get(), frame, true);
  buffer->pts = std::max<int64_t>(av_rescale_q(frame.pts, time_base_, kNanoseconds), 0);
  buffer->duration = av_rescale_q(duration_of(frame), time_base_, kNanoseconds);
  if (prepare) prepare(buffer.get());
  waiting_.emplace_back(av_frame_clone(&frame));
  collect(gst_pad_push(source_.get(), buffer.release()) == GST_FLOW_OK);
}

void ElementRunner::finish() {
  collect(gst_pad_push_event(source_.get(), gst_event_new_eos()));
  require(waiting_.empty(), "every frame of a file comes through the elements");
}

void ElementRunner::collect(bool accepted) {
  while (const auto message = own(gst_bus_pop_filtered(
             GST_ELEMENT_BUS(pipeline_.get()),
             static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_WARNING)))) {
    if (message->type == GST_MESSAGE_ERROR) throw Error(Fault::frame, cause_in(message.get()));
    say("warning: " + cause_in(message.get()));
  }
  require(accepted, "an element that fails says why");
  std::unique_lock lock(mutex_);
  const std::deque<Ref<GstBuffer>> results = std::exchange(results_, {});
  lock.unlock();
  for (const Ref<GstBuffer>& result : results) {
    on_result_(result.get(), *waiting_.front());
    waiting_.pop_front();
  }
}

Av<AVFrame> ElementRunner::to_frame(GstBuffer* buffer, const AVFrame& model) const {
  Av<AVFrame> frame(av_frame_alloc());
  frame->format = model.format;
  frame->width = model.width;
  frame->height = model.height;
  av_check(av_frame_get_buffer(frame.get(), 0), "There is no room for a frame");
  av_frame_copy_props(frame.get(), &model);
  copy_pixels(info_, buffer, *frame, false);
  return frame;
}

}  // namespace cameo::command
