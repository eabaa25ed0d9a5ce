// Carries a track that is not the video into the output: copied, or else encoded again.
#pragma once

#include "tools/command/apply/video_plan.h"

namespace cameo::command {

class Track : Pinned {
 public:
  virtual ~Track() = default;

  // Takes the input's packets, and null at the end. It gives the output's, timed in time_base().
  virtual void push(AVPacket* packet, const OnPacket& on_packet) = 0;
  virtual AVRational time_base() const = 0;
};

// Adds a stream to the file, or returns null if the track cannot be kept.
std::unique_ptr<Track> carry_track(const InputFile& input, const AVStream& stream,
                                   const Container& container, AVFormatContext& file,
                                   Losses& losses);

// Returns a muxer with no stream and no file.
Av<AVFormatContext> new_muxer(const Container& container);

}  // namespace cameo::command
