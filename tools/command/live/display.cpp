#include "tools/command/live/display.h"

#include <gst/video/video.h>

#include "kernels/core/error.h"
#include "tools/command/media/gstreamer.h"
#include "tools/command/output.h"

namespace cameo::command {
namespace {

// A device that a program has open keeps its size. Programs expect limited-range YUY2 of a camera,
// and videoconvert changes the range only by way of RGB. v4l2loopback has too few buffers to lend
// them upstream.
constexpr const char* kAsCamera =
    "queue name=first max-size-buffers=1 ! videoscale ! videoconvert ! video/x-raw,format=BGRx ! "
    "videoconvert "
    "! video/x-raw,format=YUY2,colorimetry=bt601 ! identity name=last drop-allocation=true";
constexpr const char* kAsItIs = "queue name=first max-size-buffers=1 ! videoconvert name=last";

Ref<GstElement> make_sink(const std::string& device) {
  Ref<GstElement> sink = make_element(device.empty() ? "autovideosink" : "v4l2sink");
  g_object_set(sink.get(), "sync", FALSE, nullptr);
  if (!device.empty()) g_object_set(sink.get(), "device", device.c_str(), nullptr);
  const bool opens =
      gst_element_set_state(sink.get(), GST_STATE_READY) != GST_STATE_CHANGE_FAILURE &&
      (!device.empty() || !own(gst_bin_get_by_name(GST_BIN(sink.get()), "fake-video-sink")));
  gst_element_set_state(sink.get(), GST_STATE_NULL);
  if (opens) return sink;
  if (device.empty())
    throw Error(Fault::device,
                "no window can be opened here. Run this on a desktop, or name a v4l2loopback "
                "device with --output.");
  throw Error(Fault::device, device,
              " takes no video, or is in use. Make a virtual camera with: sudo modprobe "
              "v4l2loopback exclusive_caps=1");
}

Ref<GstBuffer> black_frame(const GstVideoInfo& info) {
  GstVideoInfo dark = info;
  gst_video_info_set_interlaced_format(&dark, GST_VIDEO_FORMAT_RGBx, info.interlace_mode,
                                       info.width, info.height);
  dark.fps_n = info.fps_n;
  dark.fps_d = info.fps_d;
  const auto zeros = own(gst_buffer_new_wrapped(g_malloc0(dark.size), dark.size));
  auto result = own(gst_buffer_new_allocate(nullptr, info.size, nullptr));
  GstVideoFrame from;
  GstVideoFrame to;
  require(gst_video_frame_map(&from, &dark, zeros.get(), GST_MAP_READ) &&
              gst_video_frame_map(&to, &info, result.get(), GST_MAP_WRITE),
          "a frame can be mapped");
  GstVideoConverter* converter = gst_video_converter_new(&dark, &info, nullptr);
  gst_video_converter_frame(converter, &from, &to);
  gst_video_converter_free(converter);
  gst_video_frame_unmap(&to);
  gst_video_frame_unmap(&from);
  return result;
}

}  // namespace

Display::Display(GstElement* effect, const std::string& device, const std::string& sink)
    : pipeline_(make_element("pipeline")),
      entry_(make_bin("appsrc name=source is-live=true do-timestamp=true format=time ! "
                      "videoconvert ! videoscale ! capsfilter name=last")),
      source_(gst_bin_get_by_name(GST_BIN(entry_.get()), "source")),
      sink_(sink.empty() ? make_sink(device) : make_bin("identity name=first ! " + sink)),
      is_window_(sink.empty() && device.empty()) {
  const Ref<GstElement> exit = make_bin(device.empty() ? kAsItIs : kAsCamera);
  gst_bin_add_many(GST_BIN(pipeline_.get()), entry_.get(), effect, exit.get(), sink_.get(),
                   nullptr);
  if (!gst_element_link_many(entry_.get(), effect, exit.get(), sink_.get(), nullptr))
    throw Error(Fault::device, "The output takes no raw video", device.empty() ? "." : " in YUY2.");
  const auto need_data = [](GstElement* /*source*/, guint /*bytes*/, Display* self) {
    const std::lock_guard lock(self->mutex_);
    self->has_room_ = true;
    self->hungry_.notify_one();
  };
  g_signal_connect(source_.get(), "need-data", G_CALLBACK(+need_data), this);
  if (gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) return;
  const auto error = own(gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline_.get()), GST_MESSAGE_ERROR));
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
  throw Error(Fault::device, error ? cause_in(error.get()) : "The output does not start.");
}

bool Display::attend(GstClockTime timeout) {
  while (open_) {
    const auto message = own(gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline_.get()), timeout,
        static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_EOS)));
    if (!message) break;
    if (message->type == GST_MESSAGE_WARNING) {
      say("warning: " + cause_in(message.get()));
      continue;
    }
    open_ = false;
    // A window that is closed says so with an error.
    const bool closed = is_window_ && message->type == GST_MESSAGE_ERROR &&
                        gst_object_has_as_ancestor(message->src, GST_OBJECT(sink_.get())) &&
                        cause_in(message.get()).find("closed") != std::string::npos;
    if (message->type == GST_MESSAGE_ERROR && !closed)
      throw Error(Fault::device, cause_in(message.get()));
  }
  return open_;
}

bool Display::wait_for_room() {
  std::unique_lock lock(mutex_);
  return hungry_.wait_for(lock, std::chrono::milliseconds(100), [&] { return has_room_; });
}

void Display::show(GstSample* frame) {
  GstCaps* caps = gst_sample_get_caps(frame);
  if (!first_) {
    first_.reset(gst_caps_ref(caps));
    const auto size = own(gst_caps_copy(caps));
    gst_structure_remove_fields(gst_caps_get_structure(size.get(), 0), "format", "colorimetry",
                                "chroma-site", "multiview-mode", "multiview-flags",
                                "interlace-mode", nullptr);
    gst_child_proxy_set(GST_CHILD_PROXY(entry_.get()), "last::caps", size.get(), nullptr);
  }
  const auto at_first_rate = own(gst_caps_copy(caps));
  if (const GValue* rate =
          gst_structure_get_value(gst_caps_get_structure(first_.get(), 0), "framerate"))
    gst_caps_set_value(at_first_rate.get(), "framerate", rate);
  // The camera can be closed only when it has all its buffers back.
  push(own(gst_buffer_copy_deep(gst_sample_get_buffer(frame))).get(), at_first_rate.get());
}

void Display::show_black() {
  GstVideoInfo info;
  if (gst_video_info_from_caps(&info, first_.get())) push(black_frame(info).get(), first_.get());
}

void Display::push(GstBuffer* frame, GstCaps* caps) {
  frame->pts = frame->dts = GST_CLOCK_TIME_NONE;
  {
    const std::lock_guard lock(mutex_);
    has_room_ = false;
  }
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(source_.get(), "push-sample",
                        own(gst_sample_new(frame, caps, nullptr, nullptr)).get(), &flow);
}

void Display::finish() {
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(source_.get(), "end-of-stream", &flow);
  if (first_) attend(10 * GST_SECOND);
}

}  // namespace cameo::command
