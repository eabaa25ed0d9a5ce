// The kinds of file that `cameo apply` writes.
#pragma once

#include <filesystem>
#include <string_view>

namespace cameo::command {

// The names are FFmpeg's. Those of encoders are null where the container has no such track.
struct Container {
  std::string_view endings;  // Each is followed by a space.
  const char* muxer;
  const char* video;
  const char* deep_video;   // For 10 bits, and for HEVC.
  const char* alpha_video;  // It also serves a source in its own codec.
  const char* sound;        // These two are for tracks that cannot be copied.
  const char* subtitles;
  bool has_chapters;
  // The codecs that can be copied, if the muxer would take any and write a track that nothing
  // plays.
  std::string_view only;

  bool is_picture() const { return sound == nullptr; }
  // It counts frames and samples from the start of each track.
  bool is_untimed() const { return name() == ".avi"; }
  std::string_view name() const { return endings.substr(0, endings.find(' ')); }
};

// Throws a Misuse for an unknown ending.
const Container& container_for(const std::filesystem::path& path);

}  // namespace cameo::command
