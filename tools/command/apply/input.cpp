#include "tools/command/apply/input.h"

extern "C" {
#include <libavutil/imgutils.h>
#include <libavutil/parseutils.h>
}
#include <gst/video/video.h>

#include <array>
#include <cstring>

#include "kernels/core/picture_header.h"
#include "tools/command/media/gstreamer.h"

namespace cameo::command {
namespace {

namespace fs = std::filesystem;

constexpr int kStillRate = 30;
constexpr int kStillFrames = 3 * kStillRate;
constexpr AVRational kMicroseconds{1, AV_TIME_BASE};

// For what FFmpeg misreads: of a phone's HEIC it reads nothing, or only the tiles.
bool convert_to_png(const fs::path& from, const fs::path& to) {
  const Ref<GstElement> pipeline = make_element("pipeline");
  const Ref<GstElement> bin = make_bin(
      "filesrc name=from ! image/png ! gdkpixbufdec ! pngenc compression-level=1 ! filesink "
      "name=to");
  gst_bin_add(GST_BIN(pipeline.get()), bin.get());
  gst_child_proxy_set(GST_CHILD_PROXY(bin.get()), "from::location", from.c_str(), "to::location",
                      to.c_str(), nullptr);
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  const auto end = own(
      gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), 60 * GST_SECOND,
                                 static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  return end && end->type != GST_MESSAGE_ERROR && !head_of(to, 1).empty();
}

Av<AVFormatContext> open_file(const fs::path& path, const std::string& failure) {
  AVFormatContext* opened = nullptr;
  // A name is neither an address nor a pattern, and a playlist stays off the network.
  av_check(AvOptions("protocol_whitelist=file pattern_type=none").lend([&](AVDictionary** all) {
    return avformat_open_input(&opened, text("file:", path.string()).c_str(), nullptr, all);
  }),
           failure);
  Av<AVFormatContext> file(opened);
  file->flags |= AVFMT_FLAG_GENPTS;
  av_check(avformat_find_stream_info(opened, nullptr), failure);
  return file;
}

// The largest of those that are played by default, or else of all. Cover art is none.
AVStream* main_video(const AVFormatContext& file) {
  const auto rank = [](const AVStream* stream) {
    return std::pair((stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                     int64_t{stream->codecpar->width} * stream->codecpar->height);
  };
  AVStream* best = nullptr;
  for (AVStream* stream : streams_of(file)) {
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
        (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0 &&
        (best == nullptr || rank(stream) > rank(best)))
      best = stream;
  }
  return best;
}

// GStreamer writes raw video with each row padded to four bytes, and FFmpeg expects none.
void remove_padding(AVPacket& packet, const AVCodecParameters& video) {
  const auto format = static_cast<AVPixelFormat>(video.format);
  const GstVideoFormat known = gst_video_format_from_fourcc(video.codec_tag);
  const int packed = av_image_get_buffer_size(format, video.width, video.height, 1);
  GstVideoInfo info;
  if (known == GST_VIDEO_FORMAT_UNKNOWN ||
      !gst_video_info_set_format(&info, known, video.width, video.height) ||
      static_cast<int>(info.size) != packet.size || packed <= 0 || packed >= packet.size)
    return;
  const std::vector<uint8_t> padded(packet.data, packet.data + packet.size);
  std::array<const uint8_t*, 4> planes{};
  for (size_t i = 0; i < planes.size(); ++i) planes[i] = padded.data() + info.offset[i];
  av_check(av_packet_make_writable(&packet), "There is no room for a frame");
  av_image_copy_to_buffer(packet.data, packed, planes.data(), info.stride, format, video.width,
                          video.height, 1);
  av_shrink_packet(&packet, packed);
}

// A display matrix takes a stored (x, y) to (a x + c y, b x + d y).
Orientation orientation_in(std::span<const uint8_t> bytes) {
  std::array<int32_t, 9> matrix{};
  if (bytes.size() < sizeof(matrix)) return {};
  std::memcpy(matrix.data(), bytes.data(), sizeof(matrix));
  const int64_t a = matrix[0];
  const int64_t b = matrix[1];
  const int64_t c = matrix[3];
  const int64_t d = matrix[4];
  return std::abs(b) > std::abs(a) ? Orientation{true, b < 0, c < 0}
                                   : Orientation{false, a < 0, d < 0};
}

// Every output is in colour and has no inks, so a profile for gray or CMYK would misdescribe it.
void drop_unfit_profile(AVFrame& frame, Losses& losses) {
  constexpr size_t kSpaceAt = 16;
  const auto profile = side_data_of(frame, AV_FRAME_DATA_ICC_PROFILE);
  if (profile.size() < kSpaceAt + 4 || std::memcmp(&profile[kSpaceAt], "RGB ", 4) == 0) return;
  av_frame_remove_side_data(&frame, AV_FRAME_DATA_ICC_PROFILE);
  losses.emplace_back("the ICC profile, which is not for RGB, so the colours may shift");
}

// JPEG and PNG state either a resolution, or with a unit of 0 only the pixels' shape.
bool has_resolution(std::string_view file) {
  using namespace std::string_view_literals;
  if (file.starts_with("\x89PNG")) {
    const size_t chunk = file.substr(0, file.find("IDAT")).find("\0\0\0\x09pHYs"sv);
    return chunk != std::string_view::npos && chunk + 16 < file.size() && file[chunk + 16] != 0;
  }
  return file.size() > 13 && file.substr(6, 5) == "JFIF\0"sv && file[13] != 0;
}

// The decoder gives a PNG file's text and its gamma as tags of the frame.
void note_png_tags(const AVFrame& frame, Losses& losses) {
  constexpr double kUsualGamma = 1 / 2.2;
  const AVDictionaryEntry* gamma = av_dict_get(frame.metadata, "gamma", nullptr, 0);
  if (av_dict_count(frame.metadata) > (gamma != nullptr ? 1 : 0))
    losses.emplace_back("the text in the PNG file");
  if (AVRational value{}; gamma != nullptr &&
                          av_parse_ratio(&value, gamma->value, 1 << 20, 0, nullptr) >= 0 &&
                          std::abs(av_q2d(value) - kUsualGamma) > 0.01)
    losses.push_back(text("the gamma of ", rounded(av_q2d(value), 2),
                          ", so the picture may look darker or lighter"));
}

}  // namespace

InputFile::InputFile(const fs::path& path) {
  constexpr size_t kLargestPicture = 1 << 28;
  const std::string head = head_of(path, 12);
  const std::string tiff_bytes = cameo::is_tiff(head) ? head_of(path, kLargestPicture) : "";
  const TiffFacts tiff = tiff_facts(tiff_bytes);
  fs::path source = path;
  if (cameo::is_heif(head) || tiff.holds_jpeg) {
    source = decoded_.emplace().path / "picture.png";
    if (!convert_to_png(path, source)) {
      throw Error(
          Fault::not_found, path.string(),
          tiff.holds_jpeg
              ? " is a TIFF file with JPEG inside, and cannot be decoded. It is damaged, or "
                "GdkPixbuf lacks the loader for TIFF."
              : " is HEIC or AVIF, and cannot be decoded. It is damaged, or "
                "GdkPixbuf lacks the loader for it (heif-gdk-pixbuf on Debian).");
    }
    losses_.emplace_back("the ICC profile, the EXIF data, and any depth beyond 8 bits");
  }
  const std::string failure = text(path.string(), " holds no video that can be read");
  file_ = open_file(source, failure);
  video_ = main_video(*file_);
  const std::string_view kind = file_->iformat->name;
  // FFmpeg would draw a text file.
  if (video_ == nullptr || kind == "tty")
    throw Error(Fault::not_found, path.string(), " holds no video or picture.");
  still_ = kind == "image2" || (kind.ends_with("_pipe") && !ending_of(path).starts_with(".mjp"));
  frame_rate_ = av_guess_frame_rate(file_.get(), video_, nullptr);
  if (still_ || frame_rate_.num <= 0) frame_rate_ = {kStillRate, 1};
  shift_ = -start();
  decoder_ = open_decoder(*video_);
  while (frames_.empty() && read_packet()) {
  }
  if (frames_.empty()) {
    throw Error(Fault::frame, failure,
                is_animated_webp(head_of(path, 1 << 16))
                    ? ": it is an animated WebP file. Convert it to GIF or WebM."
                    : ": no frame can be decoded.");
  }
  first_.reset(av_frame_clone(frames_.front().get()));

  orientation_ = orientation_in(side_data_of(*video_, AV_PKT_DATA_DISPLAYMATRIX));
  if (orientation_ == Orientation{})
    orientation_ = orientation_in(side_data_of(*first_, AV_FRAME_DATA_DISPLAYMATRIX));
  if (still_) {
    const std::string bytes = head_of(source, kLargestPicture);
    if (has_exif(bytes))
      losses_.emplace_back(
          "the EXIF data other than the rotation, since it may hold a small copy of the picture");
    orientation_ = exif_orientation(bytes).value_or(orientation_);
    opaque_ = is_cmyk_jpeg(bytes);
    drop_unfit_profile(*first_, losses_);
    if (has_resolution(bytes)) losses_.emplace_back("the resolution for printing");
    if (decoder_->codec_id == AV_CODEC_ID_PNG) note_png_tags(*first_, losses_);
    if (tiff.has_more_pages) losses_.emplace_back("any page after the first");
  }
  if (tiff.holds_jpeg) {
    orientation_ = left_by_libtiff(exif_orientation(tiff_bytes).value_or(Orientation{}));
    opaque_ = !tiff.has_alpha;
  }
}

AVRational InputFile::pixel_aspect() const {
  return av_guess_sample_aspect_ratio(file_.get(), video_, first_.get());
}

bool InputFile::read_packet() {
  if (ended_) return false;
  Av<AVPacket> packet(av_packet_alloc());
  const int status = av_read_frame(file_.get(), packet.get());
  if (status == AVERROR(EAGAIN)) return true;
  // A demuxer may call a file's cut end an error. One of the disk is another matter.
  if (file_->pb != nullptr) av_check(file_->pb->error, "The input cannot be read");
  ended_ = status < 0;
  if (ended_ && status != AVERROR_EOF) ++damaged_;
  if (!ended_) retime(*packet);
  if (!ended_ && packet->stream_index == video_->index &&
      decoder_->codec_id == AV_CODEC_ID_RAWVIDEO)
    remove_padding(*packet, *video_->codecpar);
  if (!ended_ && packet->stream_index != video_->index) {
    packets_.push_back(std::move(packet));
  } else if (!decode(*decoder_, ended_ ? nullptr : packet.get(),
                     [&](AVFrame& frame) { take_frame(frame); }) &&
             first_) {
    ++damaged_;  // A stream may well start between two key frames.
  }
  return true;
}

// The clock of a transport stream jumps where two recordings were joined. Returns the shift that
// puts a packet of picture or sound after those before it.
int64_t InputFile::mend_clock(Clock& clock, int64_t time) {
  constexpr int64_t kSecond = AV_TIME_BASE;
  constexpr int64_t kLongestOverlap = kSecond / 2;
  constexpr int64_t kLongestDelay = 2 * kSecond;
  // Sound goes on while a screen stands still. With no sound, only its length tells a jump.
  const int64_t longest_pause = (clocks_.size() > 1 ? 10 : 3600) * kSecond;
  const auto steps_back = [&] { return time + clock.shift < clock.end - kLongestOverlap; };
  // One track's last packets from before a joint come after another's first from behind it.
  if (steps_back() || std::max(reached_, time + clock.shift) > joint_ + kLongestDelay)
    clock.shift = shift_;
  if (steps_back() || time + clock.shift > reached_ + longest_pause) {
    shift_ = clock.shift = std::max(clock.end, reached_ - kLongestOverlap) - time;
    joint_ = reached_;
  }
  return clock.shift;
}

void InputFile::retime(AVPacket& packet) {
  const AVStream& stream = *file_->streams[packet.stream_index];
  const AVMediaType type = stream.codecpar->codec_type;
  const int64_t stamp = packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
  if (stamp == AV_NOPTS_VALUE) return;
  const int64_t time = av_rescale_q(stamp, stream.time_base, kMicroseconds);
  const int64_t end = time + av_rescale_q(packet.duration, stream.time_base, kMicroseconds);
  int64_t shift = shift_;
  if (type == AVMEDIA_TYPE_VIDEO || type == AVMEDIA_TYPE_AUDIO) {
    const auto [entry, is_first] = clocks_.try_emplace(stream.index, Clock{shift, 0});
    Clock& clock = entry->second;
    if (!is_first && (file_->iformat->flags & AVFMT_TS_DISCONT) != 0)
      shift = mend_clock(clock, time);
    clock.end = end + shift;
    reached_ = std::max(reached_, clock.end);
  } else if (type == AVMEDIA_TYPE_SUBTITLE) {
    subtitles_end_ = std::max(subtitles_end_, end + shift);
  }
  for (int64_t* each : {&packet.pts, &packet.dts}) {
    if (*each != AV_NOPTS_VALUE) *each += av_rescale_q(shift, kMicroseconds, stream.time_base);
  }
}

void InputFile::take_frame(AVFrame& frame) {
  frame.pts = frame.best_effort_timestamp;
  if (frame.pts == AV_NOPTS_VALUE) frame.pts = last_time_.value_or(0) + last_duration_;
  if (last_time_) frame.pts = std::max(frame.pts, *last_time_ + 1);
  if (duration_of(frame) <= 0)
    duration_of(frame) =
        std::max<int64_t>(av_rescale_q(1, av_inv_q(frame_rate_), video_->time_base), 1);
  (field_order_of(frame) == AV_FIELD_PROGRESSIVE ? has_progressive_ : has_interlaced_) = true;
  last_time_ = frame.pts;
  last_duration_ = duration_of(frame);
  frames_.emplace_back(av_frame_clone(&frame));
}

void InputFile::read(const OnFrame& on_frame, const OnPacket& on_packet) {
  for (int i = 0; still_ && i < kStillFrames; ++i) {
    first_->pts = i;
    duration_of(*first_) = 1;
    still_progress_ = 1.0 * i / kStillFrames;
    on_frame(*first_);
  }
  for (bool more = !still_; more; more = read_packet()) {
    for (; !packets_.empty(); packets_.pop_front()) on_packet(*packets_.front());
    for (; !frames_.empty(); frames_.pop_front()) on_frame(*frames_.front());
  }
}

double InputFile::progress() const {
  if (still_ || file_->pb == nullptr) return still_progress_;
  const bool timed = file_->duration > 0;
  return std::clamp(
      static_cast<double>(timed ? reached_ : avio_tell(file_->pb)) /
          static_cast<double>(timed ? file_->duration : std::max<int64_t>(avio_size(file_->pb), 1)),
      0.0, 1.0);
}

std::string InputFile::damage() const {
  const auto seconds = [](int64_t time) {
    return rounded(static_cast<double>(time) / AV_TIME_BASE, 1);
  };
  // The last subtitle may outlast the picture.
  if (ended_ && !still_ && file_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
      file_->duration - start() > std::max(reached_, subtitles_end_) + AV_TIME_BASE / 2)
    return text("The input ends after ", seconds(reached_), " s, but says that it has ",
                seconds(file_->duration), " s.");
  return damaged_ == 0
             ? ""
             : text("The input is damaged in ", damaged_, damaged_ == 1 ? " place" : " places",
                    ", so frames may be missing or wrong.");
}

}  // namespace cameo::command
