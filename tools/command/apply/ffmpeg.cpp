#include "tools/command/apply/ffmpeg.h"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "kernels/core/error.h"

namespace cameo::command {
namespace {

thread_local std::array<char, 256> last_error{};

std::string input_for(const AVFrame& frame) {
  if (frame.nb_samples == 0)
    return text("video_size=", frame.width, "x", frame.height, ":pix_fmt=", frame.format);
  std::array<char, 256> layout{};
  av_channel_layout_describe(&frame.ch_layout, layout.data(), layout.size());
  return text("sample_rate=", frame.sample_rate, ":sample_fmt=", frame.format,
              ":channel_layout=", layout.data());
}

}  // namespace

void AvFree::operator()(AVFormatContext* file) const {
  if (file->iformat != nullptr) return avformat_close_input(&file);
  avio_closep(&file->pb);
  avformat_free_context(file);
}

void capture_ffmpeg_log() {
  av_log_set_callback([](void* /*sender*/, int level, const char* format, va_list arguments) {
    if (level <= AV_LOG_ERROR)
      (void)std::vsnprintf(last_error.data(), last_error.size(), format, arguments);
  });
}

int av_check(int status, std::string_view failure) {
  std::string logged = std::exchange(last_error, {}).data();
  if (status >= 0) return status;
  logged.erase(logged.find_last_not_of(".\n") + 1);
  std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
  av_strerror(status, reason.data(), reason.size());
  throw Error(Fault::frame, failure, ": ", reason.data(), logged.empty() ? "" : " (" + logged + ")",
              ".");
}

Av<AVCodecContext> open_decoder(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* codec = avcodec_find_decoder(id);
  // FFmpeg's own decoders leave out WebM's alpha.
  if ((id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9) &&
      av_dict_get(stream.metadata, "alpha_mode", nullptr, 0) != nullptr)
    codec = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
  if (codec == nullptr) {
    throw Error(Fault::not_found, "Nothing here decodes ", avcodec_get_name(id),
                ". Convert the file with the program that made it.");
  }
  Av<AVCodecContext> decoder(avcodec_alloc_context3(codec));
  const std::string failure = text("The decoder of ", codec->name, " does not start");
  av_check(avcodec_parameters_to_context(decoder.get(), stream.codecpar), failure);
  decoder->pkt_timebase = stream.time_base;
  decoder->thread_count = 0;
  av_check(avcodec_open2(decoder.get(), codec, nullptr), failure);
  return decoder;
}

Av<AVCodecContext> new_encoder(const char* name, const AVFormatContext& file) {
  const AVCodec* codec = avcodec_find_encoder_by_name(name);
  if (codec == nullptr) {
    throw Error(Fault::not_found, "This FFmpeg has no encoder ", name,
                ". Install a build that has it, or give the output another ending.");
  }
  Av<AVCodecContext> encoder(avcodec_alloc_context3(codec));
  encoder->thread_count = 0;
  if ((file.oformat->flags & AVFMT_GLOBALHEADER) != 0)
    encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  return encoder;
}

void open_encoder(AVCodecContext& encoder, const std::string& options) {
  av_check(AvOptions(options).lend(
               [&](AVDictionary** all) { return avcodec_open2(&encoder, nullptr, all); }),
           text("The encoder ", encoder.codec->name, " does not start"));
}

bool decode(AVCodecContext& decoder, const AVPacket* packet, const OnFrame& on_frame) {
  bool whole = avcodec_send_packet(&decoder, packet) >= 0;
  const Av<AVFrame> frame(av_frame_alloc());
  for (int status = 0, failures = 0;
       status != AVERROR(EAGAIN) && status != AVERROR_EOF && failures < 100;) {
    status = avcodec_receive_frame(&decoder, frame.get());
    if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
    if (status >= 0) {
      whole &= frame->decode_error_flags == 0;
      on_frame(*frame);
    } else if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) {
      whole = false;
      ++failures;
    }
  }
  return whole;
}

void encode(AVCodecContext& encoder, const AVFrame* frame, const OnPacket& on_packet) {
  const std::string failure = text("The encoder ", encoder.codec->name, " has failed");
  av_check(avcodec_send_frame(&encoder, frame), failure);
  const Av<AVPacket> packet(av_packet_alloc());
  while (true) {
    const int status = avcodec_receive_packet(&encoder, packet.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
    av_check(status, failure);
    on_packet(*packet);
  }
}

std::span<const uint8_t> side_data_of(const AVFrame& frame, AVFrameSideDataType type) {
  const AVFrameSideData* found = av_frame_get_side_data(&frame, type);
  return found != nullptr ? std::span(found->data, found->size) : std::span<uint8_t>();
}

#if LIBAVCODEC_VERSION_INT < AV_VERSION_INT(60, 31, 0)

std::span<const uint8_t> side_data_of(const AVStream& stream, AVPacketSideDataType type) {
  size_t size = 0;
  const uint8_t* bytes = av_stream_get_side_data(&stream, type, &size);
  return {bytes, size};
}

void add_side_data(AVStream& stream, AVPacketSideDataType type, std::span<const uint8_t> bytes) {
  if (!bytes.empty())
    std::ranges::copy(bytes, av_stream_new_side_data(&stream, type, bytes.size()));
}

AVFieldOrder field_order_of(const AVFrame& frame) {
  if (frame.interlaced_frame == 0) return AV_FIELD_PROGRESSIVE;
  return frame.top_field_first != 0 ? AV_FIELD_TT : AV_FIELD_BB;
}

void set_field_order(AVFrame& frame, AVFieldOrder order) {
  frame.interlaced_frame = order != AV_FIELD_PROGRESSIVE ? 1 : 0;
  frame.top_field_first = order == AV_FIELD_TT ? 1 : 0;
}

#else

std::span<const uint8_t> side_data_of(const AVStream& stream, AVPacketSideDataType type) {
  const AVPacketSideData* found = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, type);
  return found != nullptr ? std::span(found->data, found->size) : std::span<uint8_t>();
}

void add_side_data(AVStream& stream, AVPacketSideDataType type, std::span<const uint8_t> bytes) {
  if (bytes.empty()) return;
  std::ranges::copy(
      bytes, av_packet_side_data_new(&stream.codecpar->coded_side_data,
                                     &stream.codecpar->nb_coded_side_data, type, bytes.size(), 0)
                 ->data);
}

AVFieldOrder field_order_of(const AVFrame& frame) {
  if ((frame.flags & AV_FRAME_FLAG_INTERLACED) == 0) return AV_FIELD_PROGRESSIVE;
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0 ? AV_FIELD_TT : AV_FIELD_BB;
}

void set_field_order(AVFrame& frame, AVFieldOrder order) {
  frame.flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
  if (order != AV_FIELD_PROGRESSIVE) frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (order == AV_FIELD_TT) frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
}

#endif

FilterChain::FilterChain(const AVFrame& first, AVRational time_base, const std::string& filters,
                         int samples)
    : input_(input_for(first)) {
  const char* kind = first.nb_samples > 0 ? "a" : "";
  const std::string all = text("sws_flags=bicubic+accurate_rnd+full_chroma_int;", kind,
                               "buffer@source=", input_, ":time_base=", time_base.num, "/",
                               time_base.den, ",", filters, ",", kind, "buffersink@sink");
  const std::string failure = "The frames cannot be converted";
  av_check(avfilter_graph_parse_ptr(graph_.get(), all.c_str(), nullptr, nullptr, nullptr), failure);
  source_ = graph_->filters[0];
  sink_ = graph_->filters[graph_->nb_filters - 1];
  av_check(avfilter_graph_config(graph_.get(), nullptr), failure);
  if (samples > 0) av_buffersink_set_frame_size(sink_, samples);
}

bool FilterChain::suits(const AVFrame& frame) const { return input_for(frame) == input_; }

void FilterChain::push(AVFrame* frame, const OnFrame& on_frame) {
  const char* failure = "A frame cannot be converted";
  av_check(av_buffersrc_add_frame_flags(source_, frame, AV_BUFFERSRC_FLAG_KEEP_REF), failure);
  while (true) {
    const Av<AVFrame> result(av_frame_alloc());
    const int status = av_buffersink_get_frame(sink_, result.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
    av_check(status, failure);
    on_frame(*result);
  }
}

}  // namespace cameo::command
