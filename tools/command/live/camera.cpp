#include "tools/command/live/camera.h"

#include <gst/video/video.h>

#include <cmath>
#include <filesystem>
#include <set>
#include <tuple>

#include "kernels/core/error.h"
#include "tools/command/media/gstreamer.h"

namespace cameo::command {
namespace {

namespace fs = std::filesystem;

constexpr int kUsualRate = 30;
constexpr const char* kKnownCodings = "video/x-raw; image/jpeg; video/x-h264";

// The lowest is the best. Over USB 2, a webcam's large raw sizes come at a few frames a second.
auto cost_of(const GstStructure* mode, Size wanted) {
  constexpr double kSmoothRate = 23.9;
  Size size = wanted;
  int frames = kUsualRate;
  int seconds = 1;
  gst_structure_get_int(mode, "width", &size.width);
  gst_structure_get_int(mode, "height", &size.height);
  gst_structure_get_fraction(mode, "framerate", &frames, &seconds);
  const double rate = 1.0 * frames / seconds;
  const std::string_view format =
      gst_structure_has_field(mode, "format") ? gst_structure_get_string(mode, "format") : "";
  const int coding = gst_structure_has_name(mode, "video/x-raw")  ? 0
                     : gst_structure_has_name(mode, "image/jpeg") ? 1
                                                                  : 2;
  return std::tuple(format.starts_with("GRAY"), -std::min(rate, kSmoothRate),
                    std::abs(std::log(1.0 * size.width / wanted.width)) +
                        std::abs(std::log(1.0 * size.height / wanted.height)),
                    std::round(std::abs(rate - kUsualRate)), coding);
}

// Returns null if none is raw video, JPEG or H.264.
Ref<GstCaps> choose_mode(const GstCaps* modes, Size wanted) {
  const auto known = own(gst_caps_from_string(kKnownCodings));
  const auto usable = own(
      gst_caps_intersect_full(const_cast<GstCaps*>(modes), known.get(), GST_CAPS_INTERSECT_FIRST));
  Ref<GstCaps> best;
  for (guint i = 0; i < gst_caps_get_size(usable.get()); ++i) {
    auto each = own(gst_caps_copy_nth(usable.get(), i));
    GstStructure* mode = gst_caps_get_structure(each.get(), 0);
    gst_structure_fixate_field_nearest_int(mode, "width", wanted.width);
    gst_structure_fixate_field_nearest_int(mode, "height", wanted.height);
    gst_structure_fixate_field_nearest_fraction(mode, "framerate", kUsualRate, 1);
    if (gst_structure_has_field(mode, "format")) {
      gst_structure_fixate_field_string(mode, "format", "NV12");
      gst_structure_fixate_field(mode, "format");
    }
    if (!best || cost_of(mode, wanted) < cost_of(gst_caps_get_structure(best.get(), 0), wanted))
      best = std::move(each);
  }
  return best;
}

std::set<fs::path> files_in(const fs::path& folder) {
  std::error_code none;
  return {fs::directory_iterator(folder, none), {}};
}

// A webcam also has a device for its metadata, and a laptop may have one for infrared.
bool is_colour_camera(const fs::path& device) {
  const Ref<GstElement> source = make_element("v4l2src");
  g_object_set(source.get(), "device", device.c_str(), nullptr);
  Ref<GstCaps> mode;
  if (gst_element_set_state(source.get(), GST_STATE_READY) != GST_STATE_CHANGE_FAILURE)
    mode = choose_mode(own(gst_pad_query_caps(pad_of(source.get(), "src").get(), nullptr)).get(),
                       {1, 1});
  gst_element_set_state(source.get(), GST_STATE_NULL);
  return mode && !std::get<0>(cost_of(gst_caps_get_structure(mode.get(), 0), {1, 1}));
}

}  // namespace

std::string describe_mode(const GstCaps* mode) {
  GstVideoInfo info;
  gst_video_info_from_caps(&info, mode);
  return text(info.width, "x", info.height, " at ", std::lround(1.0 * info.fps_n / info.fps_d),
              " frames a second");
}

std::string find_camera(const std::string& name, const std::string& output) {
  std::error_code none;
  fs::path device = name;
  for (const fs::path& each : files_in("/dev")) {
    if (device.empty() && each.filename().string().starts_with("video") &&
        !fs::equivalent(each, output, none) && is_colour_camera(each))
      device = each;
  }
  if (device.empty() || !fs::exists(device, none)) {
    throw Error(Fault::not_found, "there is no camera",
                name.empty() ? " that can be opened" : " at " + name,
                ". Connect one, or name it with --camera /dev/videoN.");
  }
  for (const fs::path& link : files_in("/dev/v4l/by-id")) {
    if (fs::canonical(link, none) == fs::canonical(device)) return link;
  }
  return device;
}

Camera::Camera(const std::string& source, const std::string& device, Size wanted)
    : pipeline_(make_element("pipeline")), sink_(make_element("appsink")) {
  const Ref<GstElement> camera =
      source.empty() ? make_element("v4l2src") : make_bin(source + " ! identity name=last");
  if (source.empty()) g_object_set(camera.get(), "device", device.c_str(), nullptr);
  const Ref<GstElement> filter = make_element("capsfilter");
  const Ref<GstElement> decoder = make_element("decodebin");
  gst_util_set_object_arg(G_OBJECT(sink_.get()), "caps", "video/x-raw");
  g_object_set(sink_.get(), "sync", FALSE, "max-buffers", 1, nullptr);
  gst_bin_add_many(GST_BIN(pipeline_.get()), camera.get(), filter.get(), decoder.get(), sink_.get(),
                   nullptr);
  const auto link = [](GstElement* /*decoder*/, GstPad* pad, GstElement* sink) {
    gst_pad_link(pad, pad_of(sink, "sink").get());
  };
  g_signal_connect(decoder.get(), "pad-added", G_CALLBACK(+link), sink_.get());
  try {
    gst_element_set_state(pipeline_.get(), GST_STATE_READY);
    check();
    const auto modes = own(gst_pad_query_caps(pad_of(camera.get(), "src").get(), nullptr));
    const Ref<GstCaps> mode = choose_mode(modes.get(), wanted);
    if (!mode)
      throw Error(Fault::device,
                  "The camera offers no raw video, JPEG or H.264. Name another with --camera.");
    // A stand-in that names no size, such as a decoder, does not know its own yet.
    if (!source.empty() && (gst_caps_is_any(modes.get()) ||
                            !gst_structure_has_field_typed(gst_caps_get_structure(modes.get(), 0),
                                                           "width", G_TYPE_INT)))
      gst_caps_append(mode.get(), gst_caps_from_string(kKnownCodings));
    g_object_set(filter.get(), "caps", mode.get(), nullptr);
    gst_element_link_many(camera.get(), filter.get(), decoder.get(), nullptr);
    const bool live =
        gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED) == GST_STATE_CHANGE_NO_PREROLL;
    // A machine that falls behind loses frames, so that no delay builds up.
    g_object_set(sink_.get(), "drop", static_cast<gboolean>(live), nullptr);
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
    check();
  } catch (...) {
    gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
    throw;
  }
}

void Camera::check() {
  if (const auto error =
          own(gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline_.get()), GST_MESSAGE_ERROR)))
    throw Error(Fault::device, cause_in(error.get()));
}

Ref<GstSample> Camera::take() {
  GstSample* sample = nullptr;
  g_signal_emit_by_name(sink_.get(), "try-pull-sample", GstClockTime{100 * GST_MSECOND}, &sample);
  const auto now = std::chrono::steady_clock::now();
  if (sample != nullptr) {
    deadline_ = now + std::chrono::seconds(3);
    return own(sample);
  }
  check();
  if (now > deadline_) throw Error(Fault::device, "The camera sends no frames.");
  return nullptr;
}

// A source that fails ends its stream too, after it has posted the error.
bool Camera::has_ended() const {
  gboolean ended = FALSE;
  g_object_get(sink_.get(), "eos", &ended, nullptr);
  return ended != FALSE && gst_bus_have_pending(GST_ELEMENT_BUS(pipeline_.get())) == FALSE;
}

}  // namespace cameo::command
