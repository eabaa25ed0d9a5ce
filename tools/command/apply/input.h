// Reads a video or a picture, with FFmpeg.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "kernels/core/orientation.h"
#include "tools/command/apply/ffmpeg.h"
#include "tools/command/media/files.h"

namespace cameo::command {

// Sentences that name what the output lacks of the input.
using Losses = std::vector<std::string>;

// Times count from the start of the file, in each stream's own time base.
class InputFile : Pinned {
 public:
  // Decodes the first frame. Throws if there is none.
  explicit InputFile(const std::filesystem::path& path);

  const AVFormatContext& file() const { return *file_; }
  const AVStream& video() const { return *video_; }
  const AVFrame& first() const { return *first_; }
  Orientation orientation() const { return orientation_; }
  AVRational frame_rate() const { return frame_rate_; }
  AVRational time_base() const { return still_ ? av_inv_q(frame_rate_) : video_->time_base; }
  AVRational pixel_aspect() const;
  bool is_still() const { return still_; }
  // Any alpha channel in the frames is only the decoder's.
  bool is_opaque() const { return opaque_; }
  // Names what a picture's file has, and its frame has not.
  const Losses& losses() const { return losses_; }
  // Returns where the times start, in AV_TIME_BASE.
  int64_t start() const { return file_->start_time != AV_NOPTS_VALUE ? file_->start_time : 0; }

  // Gives every frame, with a time that rises and a duration, and the other streams' packets. A
  // still comes for three seconds. It may be called once.
  void read(const OnFrame& on_frame, const OnPacket& on_packet);
  // Returns the part that has been read, from 0 to 1.
  double progress() const;
  // Says what read() has found wrong, or nothing.
  std::string damage() const;
  // read() has given both interlaced and progressive frames.
  bool mixes_scans() const { return has_interlaced_ && has_progressive_; }

 private:
  // Of a track of picture or sound, in AV_TIME_BASE.
  struct Clock {
    int64_t shift;  // What is added to its times.
    int64_t end;    // Of its last packet, with the shift.
  };

  bool read_packet();
  int64_t mend_clock(Clock& clock, int64_t time);
  void retime(AVPacket& packet);
  void take_frame(AVFrame& frame);

  std::optional<ScratchFolder> decoded_;
  Av<AVFormatContext> file_;
  AVStream* video_ = nullptr;
  Av<AVCodecContext> decoder_;
  Av<AVFrame> first_;
  Orientation orientation_;
  AVRational frame_rate_{};
  bool still_ = false;
  bool opaque_ = false;
  Losses losses_;

  std::deque<Av<AVFrame>> frames_;
  std::deque<Av<AVPacket>> packets_;
  bool ended_ = false;
  // The next four are in AV_TIME_BASE.
  int64_t shift_ = 0;  // The newest of the clocks' shifts.
  int64_t joint_ = 0;  // Where that came in.
  int64_t reached_ = 0;
  int64_t subtitles_end_ = 0;
  std::map<int, Clock> clocks_;       // By the stream's index.
  std::optional<int64_t> last_time_;  // Of the last frame.
  int64_t last_duration_ = 0;
  double still_progress_ = 0;
  int64_t damaged_ = 0;
  bool has_interlaced_ = false;
  bool has_progressive_ = false;
};

}  // namespace cameo::command
