// Owners of FFmpeg's objects, its errors, and what differs between its versions 5 to 8.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavfilter/avfilter.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
}

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace cameo::command {

struct AvFree {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFilterGraph* graph) const { avfilter_graph_free(&graph); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVFormatContext* file) const;
};

template <class T>
using Av = std::unique_ptr<T, AvFree>;

using OnFrame = std::function<void(AVFrame& frame)>;
using OnPacket = std::function<void(AVPacket& packet)>;

// Keeps FFmpeg's log off the terminal, and its last error for av_check().
void capture_ffmpeg_log();
// Throws `failure` with FFmpeg's reason if the status is negative.
int av_check(int status, std::string_view failure);

// Options as "name=value name=value".
class AvOptions {
 public:
  explicit AvOptions(const std::string& list)
      : all_(nullptr, [](AVDictionary* all) { av_dict_free(&all); }) {
    AVDictionary* all = nullptr;
    av_dict_parse_string(&all, list.c_str(), "=", " ", 0);
    all_.reset(all);
  }

  // Calls a function that may replace the dictionary.
  int lend(const std::function<int(AVDictionary**)>& call) {
    AVDictionary* all = all_.release();
    const int status = call(&all);
    all_.reset(all);
    return status;
  }

 private:
  std::unique_ptr<AVDictionary, void (*)(AVDictionary*)> all_;
};

Av<AVCodecContext> open_decoder(const AVStream& stream);
// Returns one that is not yet open. Throws if this FFmpeg lacks it.
Av<AVCodecContext> new_encoder(const char* name, const AVFormatContext& file);
void open_encoder(AVCodecContext& encoder, const std::string& options);

// For both, null is the end. decode() returns false if the packet is damaged.
bool decode(AVCodecContext& decoder, const AVPacket* packet, const OnFrame& on_frame);
void encode(AVCodecContext& encoder, const AVFrame* frame, const OnPacket& on_packet);

inline std::span<AVStream*> streams_of(const AVFormatContext& file) {
  return {file.streams, file.nb_streams};
}

std::span<const uint8_t> side_data_of(const AVStream& stream, AVPacketSideDataType type);
std::span<const uint8_t> side_data_of(const AVFrame& frame, AVFrameSideDataType type);
// It does nothing with no bytes.
void add_side_data(AVStream& stream, AVPacketSideDataType type, std::span<const uint8_t> bytes);

// The orders are progressive, TT and BB.
AVFieldOrder field_order_of(const AVFrame& frame);
void set_field_order(AVFrame& frame, AVFieldOrder order);

inline int64_t& duration_of(AVFrame& frame) {
#if LIBAVUTIL_VERSION_MAJOR < 58
  return frame.pkt_duration;
#else
  return frame.duration;
#endif
}

// A chain of FFmpeg's filters, for frames like `first`.
class FilterChain {
 public:
  // `samples` is the length that frames of sound get, or 0.
  FilterChain(const AVFrame& first, AVRational time_base, const std::string& filters,
              int samples = 0);

  bool suits(const AVFrame& frame) const;
  // Null is the end.
  void push(AVFrame* frame, const OnFrame& on_frame);

 private:
  std::string input_;
  Av<AVFilterGraph> graph_{avfilter_graph_alloc()};
  AVFilterContext* source_ = nullptr;
  AVFilterContext* sink_ = nullptr;
};

}  // namespace cameo::command
