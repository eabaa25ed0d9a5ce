#include "elements/composite/picture_file.h"

#include <atomic>
#include <filesystem>
#include <mutex>

#include "elements/composite/exif.h"
#include "elements/support/orientation.h"
#include "kernels/core/error.h"

namespace cameo {
namespace {

constexpr int kPatienceSeconds = 30;
constexpr int kPollsPerSecond = 50;
constexpr size_t kHeadBytes = 1 << 18;   // Where to look for EXIF.
constexpr gint64 kMostPixels = 1 << 28;  // A decoder aborts the process if memory runs out.

[[noreturn]] void refuse(const std::string& location, Fault fault, std::string cause) {
  if (!cause.ends_with('.')) cause += '.';
  throw Error(fault, "The background \"", location, "\" cannot be read: ", cause,
              " Set background to the path or URI of a picture, such as a JPEG or PNG file.");
}

std::string take_message(GError* error) {
  std::string message = error != nullptr ? error->message : "Unknown cause";
  g_clear_error(&error);
  return message;
}

Ref<GstElement> make_source(const std::string& location) {
  GError* error = nullptr;
  const bool is_uri =
      gst_uri_is_valid(location.c_str()) && location.find(":/") != std::string::npos;
  const auto uri =
      own(is_uri ? g_strdup(location.c_str()) : gst_filename_to_uri(location.c_str(), &error));
  if (!uri) refuse(location, Fault::not_found, take_message(error));
  // Opening a pipe could block for ever.
  if (const auto path = own(g_filename_from_uri(uri.get(), nullptr, nullptr))) {
    std::error_code failure;
    if (!std::filesystem::is_regular_file(path.get(), failure)) {
      refuse(location, Fault::not_found, failure ? failure.message() : "It is not a file");
    }
  }
  GstElement* source = gst_element_make_from_uri(GST_URI_SRC, uri.get(), nullptr, &error);
  if (source == nullptr) refuse(location, Fault::not_found, take_message(error));
  return own(GST_ELEMENT(gst_object_ref_sink(source)));
}

// A pipeline that prerolls on a file's first frame.
class Decoder : Pinned {
 public:
  explicit Decoder(std::string location) : location_(std::move(location)) {
    const Ref<GstElement> source = make_source(location_);
    GError* error = nullptr;
    // The queue makes the source push the file in order.
    GstElement* pipeline = gst_parse_launch_full(
        "queue name=bytes ! decodebin name=decoder ! video/x-raw ! fakesink name=sink", nullptr,
        GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (pipeline == nullptr) {
      refuse(location_, Fault::not_found,
             take_message(error) + ". Install GStreamer's base and good plugins");
    }
    pipeline_ = own(GST_ELEMENT(gst_object_ref_sink(pipeline)));
    gst_bin_add(GST_BIN(pipeline), source.get());
    gst_element_link(source.get(), child("bytes").get());
    gst_pad_add_probe(sink_pad("bytes").get(), GST_PAD_PROBE_TYPE_BUFFER, keep_head, this, nullptr);
    g_signal_connect(child("decoder").get(), "autoplug-continue", G_CALLBACK(check_size), this);
  }
  ~Decoder() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  // The buffer is null if the wait was abandoned.
  std::pair<Ref<GstBuffer>, Ref<GstCaps>> decode(const std::function<bool()>& abandoned) {
    gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED);
    for (int polls = 0; !prerolled(); ++polls) {
      if (abandoned()) return {};
      if (polls == kPatienceSeconds * kPollsPerSecond) {
        refuse(location_, Fault::model, text("No picture came in ", kPatienceSeconds, " seconds"));
      }
    }
    GstSample* sample = nullptr;
    g_object_get(child("sink").get(), "last-sample", &sample, nullptr);
    if (sample == nullptr) refuse(location_, Fault::model, "It holds no whole picture");
    std::pair frame{own(gst_buffer_ref(gst_sample_get_buffer(sample))),
                    own(gst_caps_ref(gst_sample_get_caps(sample)))};
    gst_sample_unref(sample);
    return frame;
  }

  Orientation orientation() {
    const Ref<GstPad> pad = sink_pad("sink");
    OrientationTag tag;
    for (guint i = 0; const auto event = own(gst_pad_get_sticky_event(pad.get(), GST_EVENT_TAG, i));
         ++i) {
      tag.follow(event.get());
    }
    const std::lock_guard lock(mutex_);
    const auto noted = exif_orientation(head_);
    return noted ? orientation_of(*noted) : tag.current();
  }

 private:
  Ref<GstElement> child(const char* name) const {
    return own(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }
  Ref<GstPad> sink_pad(const char* name) const {
    return own(gst_element_get_static_pad(child(name).get(), "sink"));
  }

  bool prerolled() {
    GstMessage* message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline_.get()), GST_SECOND / kPollsPerSecond,
        static_cast<GstMessageType>(GST_MESSAGE_ASYNC_DONE | GST_MESSAGE_ERROR));
    GError* error = nullptr;
    if (message != nullptr) {
      if (message->type == GST_MESSAGE_ERROR) gst_message_parse_error(message, &error, nullptr);
      gst_message_unref(message);
    }
    if (too_large_) {
      g_clear_error(&error);
      refuse(location_, Fault::memory, "It has more pixels than 16384x16384, so scale it down");
    }
    if (error != nullptr) refuse(location_, Fault::model, take_message(error));
    return message != nullptr;
  }

  static GstPadProbeReturn keep_head(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
    auto* self = static_cast<Decoder*>(data);
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    const std::lock_guard lock(self->mutex_);
    const size_t had = self->head_.size();
    self->head_.resize(std::min(had + gst_buffer_get_size(buffer), kHeadBytes));
    gst_buffer_extract(buffer, 0, self->head_.data() + had, self->head_.size() - had);
    return GST_PAD_PROBE_OK;
  }

  static gboolean check_size(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* caps, gpointer data) {
    int width = 0;
    int height = 0;
    if (gst_caps_get_size(caps) > 0) {
      gst_structure_get_int(gst_caps_get_structure(caps, 0), "width", &width);
      gst_structure_get_int(gst_caps_get_structure(caps, 0), "height", &height);
    }
    if (gint64{width} * height <= kMostPixels) return TRUE;
    static_cast<Decoder*>(data)->too_large_ = true;
    return FALSE;
  }

  std::string location_;
  std::atomic<bool> too_large_{false};
  std::mutex mutex_;  // Guards `head_`.
  std::string head_;
  Ref<GstElement> pipeline_;
};

}  // namespace

PicturePtr read_picture(const std::string& location, const std::function<bool()>& abandoned) {
  Decoder decoder(location);
  auto [buffer, caps] = decoder.decode(abandoned);
  if (!buffer) return nullptr;
  const Orientation orientation = decoder.orientation();
  const bool upright = orientation == Orientation{};
  if (upright && gst_caps_can_intersect(caps.get(), own(picture_caps()).get())) {
    return std::make_shared<Picture>(Picture{std::move(buffer), parse_caps(caps.get())});
  }
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps.get())) {
    refuse(location, Fault::model, "Its decoder gives " + to_string(caps.get()));
  }
  Picture picture = convert(buffer.get(), info);
  picture.orientation = orientation;
  return std::make_shared<Picture>(upright ? std::move(picture) : reorient(picture, {}));
}

}  // namespace cameo
