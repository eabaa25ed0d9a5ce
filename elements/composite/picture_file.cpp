#include "elements/composite/picture_file.h"

#include <atomic>
#include <filesystem>
#include <future>
#include <mutex>

#include "elements/common/stream/orientation.h"
#include "kernels/core/error.h"
#include "kernels/core/picture_header.h"

namespace cameo {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kTimeout = 30s;
constexpr std::chrono::milliseconds kPoll = 20ms;
constexpr size_t kMostKeptBytes = 1 << 28;  // WebP and TIFF have their EXIF at the end.

[[noreturn]] void refuse(const std::string& location, Fault fault, std::string cause) {
  if (!cause.ends_with('.')) cause += '.';
  throw Error(
      fault, "The background \"", location, "\" cannot be read: ", cause,
      " Set background to the path or URI of a picture or a video, such as a JPEG or MP4 file.");
}

Ref<gchar> uri_of(const std::string& location) {
  GError* error = nullptr;
  const bool is_uri =
      gst_uri_is_valid(location.c_str()) && location.find(":/") != std::string::npos;
  auto uri =
      own(is_uri ? g_strdup(location.c_str()) : gst_filename_to_uri(location.c_str(), &error));
  if (!uri) refuse(location, Fault::not_found, take_message(error));
  return uri;
}

Ref<GstElement> make_source(const std::string& location) {
  GError* error = nullptr;
  const auto uri = uri_of(location);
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

// What a file is, if decodebin's choice for it fails. GdkPixbuf reads it.
std::optional<std::string> kind_for_pixbuf(const GstCaps* caps, std::string_view file) {
  const GstStructure* type = gst_caps_get_structure(caps, 0);
  const std::string_view name = gst_structure_get_name(type);
  if (name == "image/bmp") return "a BMP file";
  if (name == "image/tiff") return "a TIFF file";
  if (name == "image/jpeg" && is_cmyk_jpeg(file)) return "a CMYK JPEG";
  if (g_strcmp0(gst_structure_get_string(type, "variant"), "heif") == 0) {
    return "HEIC or AVIF, which takes GdkPixbuf's loader for it (heif-gdk-pixbuf on Debian)";
  }
  return std::nullopt;
}

// Only a picture is for decodebin. A demuxer may stall if the file is pushed to it.
enum class Content { picture, for_pixbuf, animation, video };

// A pipeline that prerolls on a file's first frame.
class Decoder : Pinned {
 public:
  // `steps` lie between the file's bytes and the sink. `kind` names the file in errors.
  Decoder(std::string location, const char* steps, std::optional<std::string> kind = {})
      : location_(std::move(location)), kind_(std::move(kind)) {
    const Ref<GstElement> source = make_source(location_);
    GError* error = nullptr;
    // The queue makes the source push the file in order.
    GstElement* pipeline =
        gst_parse_launch_full(text("queue name=bytes ! ", steps, " ! fakesink name=sink").c_str(),
                              nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (pipeline == nullptr) {
      refuse(location_, Fault::not_found,
             take_message(error) + ". Install GStreamer's base and good plugins");
    }
    pipeline_ = own(GST_ELEMENT(gst_object_ref_sink(pipeline)));
    gst_bin_add(GST_BIN(pipeline), source.get());
    gst_element_link(source.get(), child("bytes").get());
    gst_pad_add_probe(sink_pad("bytes").get(), GST_PAD_PROBE_TYPE_BUFFER, keep_bytes, this,
                      nullptr);
    if (const auto bin = child("decoder")) {
      g_signal_connect(bin.get(), "autoplug-continue", G_CALLBACK(check_type), this);
    }
  }
  ~Decoder() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  // The buffer is null if the wait was abandoned, or if the file is not one for decodebin.
  std::pair<Ref<GstBuffer>, Ref<GstCaps>> decode(const std::atomic<bool>& abandoned) {
    gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED);
    while (!reached(GST_MESSAGE_ASYNC_DONE)) {
      if (abandoned || content_ != Content::picture) return {};
    }
    GstSample* sample = nullptr;
    g_object_get(child("sink").get(), "last-sample", &sample, nullptr);
    if (sample == nullptr) fail("It holds no whole picture");
    std::pair frame{own(gst_buffer_ref(gst_sample_get_buffer(sample))),
                    own(gst_caps_ref(gst_sample_get_caps(sample)))};
    gst_sample_unref(sample);
    return frame;
  }

  std::optional<std::string> found_kind() {
    const std::lock_guard lock(mutex_);
    return found_kind_;
  }

  // Returns all of the file, unless the wait was abandoned.
  std::string read(const std::atomic<bool>& abandoned) {
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
    while (!abandoned && !reached(GST_MESSAGE_EOS)) {
    }
    const std::lock_guard lock(mutex_);
    return std::move(bytes_);
  }

  Content content() const { return content_; }

  bool is_animated_png() {
    const std::lock_guard lock(mutex_);
    return cameo::is_animated_png(bytes_);
  }

  Orientation orientation() {
    const Orientation tagged = tagged_orientation(sink_pad("sink").get());
    const std::lock_guard lock(mutex_);
    const auto noted = exif_orientation(bytes_);
    if (!noted) return tagged;
    return is_tiff(bytes_) ? left_by_libtiff(*noted) : *noted;
  }

 private:
  Ref<GstElement> child(const char* name) const {
    return own(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }
  Ref<GstPad> sink_pad(const char* name) const {
    return own(gst_element_get_static_pad(child(name).get(), "sink"));
  }

  bool reached(GstMessageType goal) {
    GstMessage* message =
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline_.get()), kPoll.count() * GST_MSECOND,
                                   static_cast<GstMessageType>(goal | GST_MESSAGE_ERROR));
    GError* error = nullptr;
    if (message != nullptr) {
      if (message->type == GST_MESSAGE_ERROR) gst_message_parse_error(message, &error, nullptr);
      gst_message_unref(message);
    }
    if (too_large_) {
      g_clear_error(&error);
      refuse(location_, Fault::memory, kTooLarge);
    }
    if (error == nullptr) return message != nullptr;
    const std::string cause = take_message(error);
    if (content_ == Content::picture) fail(cause);
    return false;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    refuse(location_, Fault::model,
           kind_ ? text("It is ", *kind_, ". The decoder says: ", cause) : cause);
  }

  static GstPadProbeReturn keep_bytes(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
    auto* self = static_cast<Decoder*>(data);
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    const std::lock_guard lock(self->mutex_);
    const size_t had = self->bytes_.size();
    self->bytes_.resize(std::min(had + gst_buffer_get_size(buffer), kMostKeptBytes));
    gst_buffer_extract(buffer, 0, self->bytes_.data() + had, self->bytes_.size() - had);
    return GST_PAD_PROBE_OK;
  }

  static gboolean check_type(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* caps, gpointer data) {
    auto* self = static_cast<Decoder*>(data);
    if (gst_caps_get_size(caps) == 0) return TRUE;
    if (is_too_large(caps)) {
      self->too_large_ = true;
      return FALSE;
    }
    const std::lock_guard lock(self->mutex_);
    if (self->content_ == Content::picture) self->content_ = self->content_of(caps);
    return self->content_ == Content::picture;
  }

  Content content_of(const GstCaps* type) {
    if (bytes_.starts_with("GIF8") || is_animated_webp(bytes_)) return Content::animation;
    found_kind_ = kind_for_pixbuf(type, bytes_);
    if (found_kind_) return Content::for_pixbuf;
    const char* name = gst_structure_get_name(gst_caps_get_structure(type, 0));
    const bool is_container = !std::exchange(is_typed_, true) && !g_str_has_prefix(name, "image/");
    return is_container ? Content::video : Content::picture;
  }

  std::string location_;
  std::optional<std::string> kind_;
  std::atomic<bool> too_large_{false};
  std::atomic<Content> content_{Content::picture};
  std::mutex mutex_;  // Guards the next three.
  bool is_typed_ = false;
  std::string bytes_;
  std::optional<std::string> found_kind_;
  Ref<GstElement> pipeline_;
};

// Its content starts as any JPEG does, and many still photographs also hold several pictures.
bool is_named_as_motion_jpeg(const std::string& location) {
  const auto name = own(g_ascii_strdown(location.c_str(), -1));
  return g_str_has_suffix(name.get(), ".mjpeg") || g_str_has_suffix(name.get(), ".mjpg");
}

Background looped(const std::string& location, const VideoLoop::Opener& open,
                  const std::atomic<bool>& abandoned) try {
  const PicturePtr first = open()->next(abandoned).picture;
  if (!first) throw Error(Fault::frame, "It holds no whole picture");
  return {first, std::make_shared<VideoLoop>(open)};
} catch (const Error& error) {
  refuse(location, error.fault(), error.what());
}

Background decode(const std::string& location, const std::atomic<bool>& abandoned,
                  std::optional<Decoder>& decoder) {
  auto frame = decoder.emplace(location, "decodebin name=decoder ! video/x-raw").decode(abandoned);
  if (decoder->content() == Content::animation) {
    const auto file =
        std::make_shared<const std::string>(decoder.emplace(location, "identity").read(abandoned));
    return looped(
        location, [file] { return play_animation(*file); }, abandoned);
  }
  if (decoder->content() == Content::video)
    return looped(location, std::bind_front(play_video, std::string(uri_of(location).get())),
                  abandoned);
  // GdkPixbuf goes by the content, and not by the caps.
  if (const auto kind = decoder->found_kind())
    frame =
        decoder.emplace(location, "image/png ! gdkpixbufdec ! video/x-raw", kind).decode(abandoned);
  auto& [buffer, caps] = frame;
  if (!buffer) return {};
  Background background{upright_picture(std::move(buffer), caps.get(), decoder->orientation())};
  if (decoder->is_animated_png()) background.unplayable = "an animated PNG";
  if (is_named_as_motion_jpeg(location))
    background.unplayable = "raw Motion JPEG, which has no frame rate";
  return background;
}

}  // namespace

void check_location(const std::string& location) { make_source(location); }

Background read_background(const std::string& location, const std::function<bool()>& abandoned) {
  std::promise<Background> promise;
  std::future<Background> result = promise.get_future();
  const LooseThread thread(
      [location, promise = std::move(promise)](const std::atomic<bool>& stop) mutable {
        std::optional<Decoder> decoder;  // The result does not wait for it to stop.
        try {
          promise.set_value(decode(location, stop, decoder));
        } catch (...) {
          promise.set_exception(std::current_exception());
        }
      });
  const auto limit = std::chrono::steady_clock::now() + kTimeout;
  while (result.wait_for(kPoll) != std::future_status::ready) {
    if (abandoned()) return {};
    if (std::chrono::steady_clock::now() > limit) {
      refuse(location, Fault::model, text("No picture came in ", kTimeout.count(), " seconds"));
    }
  }
  return result.get();
}

}  // namespace cameo
