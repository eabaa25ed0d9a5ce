// Writes the result, which gets its name only when it is whole.
#pragma once

#include "tools/command/apply/tracks.h"
#include "tools/command/apply/video_encoder.h"

namespace cameo::command {

// A hidden file beside the one that it is to become. It is removed unless it has become that.
class PartialFile : Pinned {
 public:
  explicit PartialFile(std::filesystem::path target);
  ~PartialFile();

  const std::string& path() const { return path_; }
  void commit();

 private:
  std::filesystem::path target_;
  std::string path_;
  int descriptor_;
};

class OutputFile : Pinned {
 public:
  // It has the input's tracks in their order, its chapters and its tags.
  OutputFile(const std::filesystem::path& path, const Container& container, const InputFile& input,
             const VideoPlan& plan, Losses& losses);

  void write_frame(AVFrame& frame);
  // Takes a packet of one of the input's other tracks.
  void write_packet(AVPacket& packet);
  void finish();
  // The container has no times, and a sound track had a pause.
  bool lost_a_pause() const { return lost_a_pause_; }

 private:
  struct Carried {
    std::unique_ptr<Track> track;
    int index;                   // In the output.
    std::optional<int64_t> end;  // Of its last packet.
  };

  void copy_chapters(const InputFile& input);
  void push(Carried& carried, AVPacket* packet);
  void mux(AVPacket& packet, AVRational time_base);

  std::string failure_;
  bool untimed_;
  bool lost_a_pause_ = false;
  PartialFile partial_;
  Av<AVFormatContext> file_;
  std::optional<VideoEncoder> video_;
  std::map<int, Carried> tracks_;      // By their index in the input.
  std::map<int, int64_t> last_times_;  // By the index in the output.
};

}  // namespace cameo::command
