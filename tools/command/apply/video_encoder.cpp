#include "tools/command/apply/video_encoder.h"

extern "C" {
#include <libavutil/avstring.h>
#include <libavutil/mastering_display_metadata.h>
}

#include <cmath>

#include "kernels/core/picture_header.h"

namespace cameo::command {
namespace {

// A file has it in its container, in its first frame, or in both.
std::span<const uint8_t> either(const InputFile& input, AVPacketSideDataType of_stream,
                                AVFrameSideDataType of_frame) {
  const auto bytes = side_data_of(input.video(), of_stream);
  return bytes.empty() ? side_data_of(input.first(), of_frame) : bytes;
}

std::span<const uint8_t> mastering_of(const InputFile& input) {
  return either(input, AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
                AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
}

std::span<const uint8_t> light_level_of(const InputFile& input) {
  return either(input, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
}

// Televisions look for HDR10's figures in the stream itself.
std::string hdr10_for_x265(const InputFile& input) {
  std::string options;
  if (const auto bytes = mastering_of(input); !bytes.empty()) {
    const auto* display = reinterpret_cast<const AVMasteringDisplayMetadata*>(bytes.data());
    const auto pair = [](AVRational first, AVRational second, double unit) {
      return text("(", std::llround(av_q2d(first) * unit), ",", std::llround(av_q2d(second) * unit),
                  ")");
    };
    const auto point = [&](const AVRational* xy) { return pair(xy[0], xy[1], 50'000); };
    if (display->has_primaries != 0 && display->has_luminance != 0) {
      options += text(":master-display=G", point(display->display_primaries[1]), "B",
                      point(display->display_primaries[2]), "R",
                      point(display->display_primaries[0]), "WP", point(display->white_point), "L",
                      pair(display->max_luminance, display->min_luminance, 10'000));
    }
  }
  if (const auto bytes = light_level_of(input); !bytes.empty()) {
    const auto* light = reinterpret_cast<const AVContentLightMetadata*>(bytes.data());
    options += text(":max-cll=", light->MaxCLL, ",", light->MaxFALL);
  }
  return options;
}

// Each is near the point where the eye sees no loss.
std::string options_for(const InputFile& input, const VideoPlan& plan) {
  if (plan.encoder == "libx264") return "crf=18 preset=veryfast";
  if (plan.encoder == "libx265")
    return "crf=18 preset=veryfast x265-params=log-level=none" + hdr10_for_x265(input);
  if (plan.encoder == "libvpx-vp9") return "crf=20 b=0 cpu-used=4 row-mt=1";
  if (plan.encoder == "prores_ks")
    return plan.format == AV_PIX_FMT_YUV422P10LE ? "profile=hq" : "profile=4444";
  if (plan.encoder == "mjpeg") return "qmin=2 qmax=2 threads=1";
  return plan.encoder == "png" ? "pred=mixed" : "level=3";
}

AVPixelFormat format_for(const VideoPlan& plan) {
  if (plan.encoder == "prores_ks" && plan.format == AV_PIX_FMT_YUVA422P10LE)
    return AV_PIX_FMT_YUVA444P10LE;
  return plan.encoder == "ffv1" && plan.format == AV_PIX_FMT_RGBA ? AV_PIX_FMT_BGRA : plan.format;
}

void note_losses(const InputFile& input, const VideoPlan& plan, Losses& losses) {
  const auto has = [&](AVFrameSideDataType type) {
    return !side_data_of(input.first(), type).empty();
  };
  if (has(AV_FRAME_DATA_DYNAMIC_HDR_PLUS) ||
      !side_data_of(input.video(), AV_PKT_DATA_DOVI_CONF).empty())
    losses.emplace_back("the Dolby Vision or HDR10+ data. The HDR picture itself stays");
  if (has(AV_FRAME_DATA_A53_CC) && plan.encoder != "libx264")
    losses.emplace_back("the closed captions inside the video");
  if (has(AV_FRAME_DATA_ICC_PROFILE) && plan.encoder != "png" && plan.encoder != "mjpeg")
    losses.emplace_back("the ICC profile");
  losses.insert(losses.end(), input.losses().begin(), input.losses().end());
}

void add_exif(AVPacket& packet, const Orientation& orientation) {
  constexpr int kStartMarker = 2;
  const std::string exif = exif_segment(orientation);
  const int size = packet.size;
  av_check(av_grow_packet(&packet, static_cast<int>(exif.size())),
           "There is no room for a picture");
  std::copy_backward(packet.data + kStartMarker, packet.data + size, packet.data + packet.size);
  std::ranges::copy(exif, packet.data + kStartMarker);
}

}  // namespace

VideoEncoder::VideoEncoder(const InputFile& input, const VideoPlan& plan,
                           const Container& container, AVFormatContext& file, Losses& losses)
    : given_base_(plan.time_base),
      stored_(plan.encoder == "mjpeg" && input.is_still() ? plan.turn : Orientation{}),
      untimed_(container.is_untimed()),
      encoder_(new_encoder(plan.encoder.c_str(), file)) {
  AVCodecContext& encoder = *encoder_;
  const Size size = stored_.turn(plan.size);
  encoder.width = size.width;
  encoder.height = size.height;
  encoder.pix_fmt = format_for(plan);
  encoder.sample_aspect_ratio = stored_.transposed ? input.pixel_aspect() : plan.pixel_aspect;
  encoder.framerate = plan.frame_rate;
  encoder.time_base = plan.time_base;
  encoder.color_range = plan.range;
  encoder.colorspace = plan.matrix;
  encoder.color_primaries = plan.primaries;
  encoder.color_trc = plan.transfer;
  encoder.chroma_sample_location = plan.siting;
  encoder.field_order = plan.fields;
  if (plan.fields != AV_FIELD_PROGRESSIVE)
    encoder.flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
  if (untimed_) {
    encoder.time_base = av_inv_q(plan.frame_rate);
    encoder.max_b_frames = 0;
    if (input.video().avg_frame_rate.num > 0 &&
        av_cmp_q(input.video().avg_frame_rate, plan.frame_rate) != 0)
      losses.emplace_back("the exact times of frames at a variable rate");
  }
  open_encoder(encoder, options_for(input, plan));

  AVStream& stream = *avformat_new_stream(&file, nullptr);
  index_ = stream.index;
  describe(input, stream);
  // Apple's players take HEVC only under this tag.
  if (encoder.codec_id == AV_CODEC_ID_HEVC && av_match_name(file.oformat->name, "mp4,mov") != 0)
    stream.codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
  note_losses(input, plan, losses);
}

void VideoEncoder::describe(const InputFile& input, AVStream& stream) const {
  const AVStream& given = input.video();
  av_check(avcodec_parameters_from_context(stream.codecpar, encoder_.get()),
           "The video cannot be described");
  stream.time_base = encoder_->time_base;
  stream.avg_frame_rate = stream.r_frame_rate = encoder_->framerate;
  stream.sample_aspect_ratio = encoder_->sample_aspect_ratio;
  stream.disposition = given.disposition;
  for (const char* key : {"language", "title", "handler_name", "creation_time", "timecode"}) {
    if (const AVDictionaryEntry* entry = av_dict_get(given.metadata, key, nullptr, 0))
      av_dict_set(&stream.metadata, key, entry->value, 0);
  }
  add_side_data(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, mastering_of(input));
  add_side_data(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, light_level_of(input));
  for (const AVPacketSideDataType type : {AV_PKT_DATA_SPHERICAL, AV_PKT_DATA_STEREO3D})
    add_side_data(stream, type, side_data_of(given, type));
}

void VideoEncoder::push(AVFrame* frame, const OnPacket& on_packet) {
  const auto take = [&](AVPacket& packet) {
    if (const auto known = durations_.extract(packet.pts)) packet.duration = known.mapped();
    packet.stream_index = index_;
    if (stored_ != Orientation{}) add_exif(packet, stored_);
    on_packet(packet);
  };
  if (frame == nullptr) return encode(*encoder_, nullptr, take);

  if (!filters_)
    filters_.emplace(
        *frame, given_base_,
        text(filters_to_store(stored_), "format=", av_get_pix_fmt_name(encoder_->pix_fmt)));
  filters_->push(frame, [&](AVFrame& ready) {
    ready.pts = av_rescale_q(ready.pts, given_base_, time_base());
    if (untimed_ && !last_time_) ready.pts = 0;          // It fills the time before a late start.
    if (last_time_ && ready.pts <= *last_time_) return;  // Only in a coarser time base.
    last_time_ = ready.pts;
    durations_[ready.pts] =
        std::max<int64_t>(av_rescale_q(duration_of(*frame), given_base_, time_base()), 1);
    ready.sample_aspect_ratio = encoder_->sample_aspect_ratio;
    ready.color_range = frame->color_range;
    encode(*encoder_, &ready, take);
  });
}

}  // namespace cameo::command
