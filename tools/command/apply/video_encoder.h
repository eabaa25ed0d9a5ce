// Encodes the composited frames.
#pragma once

#include "tools/command/apply/video_plan.h"

namespace cameo::command {

class VideoEncoder {
 public:
  // Adds a stream to the file, which says of itself what the input's does.
  VideoEncoder(const InputFile& input, const VideoPlan& plan, const Container& container,
               AVFormatContext& file, Losses& losses);

  AVRational time_base() const { return encoder_->time_base; }
  // Null is the end.
  void push(AVFrame* frame, const OnPacket& on_packet);

 private:
  void describe(const InputFile& input, AVStream& stream) const;

  AVRational given_base_;
  Orientation stored_;  // A JPEG file stays as the camera stored it.
  bool untimed_;        // The container counts frames, and has no times.
  Av<AVCodecContext> encoder_;
  std::optional<FilterChain> filters_;
  int index_ = 0;
  std::map<int64_t, int64_t> durations_;  // Of the frames in the encoder, by their times.
  std::optional<int64_t> last_time_;
};

}  // namespace cameo::command
