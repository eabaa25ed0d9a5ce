#include "tools/command/apply/containers.h"

#include <array>

#include "tools/command/media/files.h"
#include "tools/command/subcommand.h"

namespace cameo::command {

const Container& container_for(const std::filesystem::path& path) {
  static constexpr std::array kContainers{
      Container{".mp4 .m4v ", "mp4", "libx264", "libx265", nullptr, "aac", "mov_text", true},
      Container{".mov ", "mov", "libx264", "libx265", "prores_ks", "aac", "mov_text", true},
      Container{".mkv ", "matroska", "libx264", "libx265", "ffv1", "flac", "ass", true},
      Container{".webm ", "webm", "libvpx-vp9", "libvpx-vp9", "libvpx-vp9", "libopus", "webvtt",
                true},
      Container{".ts ", "mpegts", "libx264", "libx265", nullptr, "aac", nullptr, false,
                "aac aac_latm ac3 eac3 dts mp2 mp3 opus s302m dvb_subtitle dvb_teletext "},
      Container{".m2ts .mts ", "mpegts", "libx264", "libx265", nullptr, "ac3", nullptr, false,
                "ac3 eac3 dts truehd pcm_bluray hdmv_pgs_subtitle "},
      Container{".avi ", "avi", "libx264", "libx264", nullptr, "ac3", nullptr, false,
                "aac ac3 mp2 mp3 pcm_u8 pcm_s16le pcm_s24le pcm_alaw pcm_mulaw "},
      Container{".png ", "image2pipe", "png", "png", "png", nullptr, nullptr, false},
      Container{".jpg .jpeg ", "image2pipe", "mjpeg", "mjpeg", nullptr, nullptr, nullptr, false},
  };
  const std::string ending = ending_of(path);
  std::string known;
  for (const Container& each : kContainers) {
    if (!ending.empty() && each.endings.find(ending + " ") != std::string_view::npos) return each;
    known += each.endings;
  }
  throw Misuse(text("the output's ending chooses its kind, so end ", path.string(),
                    " in one of: ", known.substr(0, known.size() - 1)));
}

}  // namespace cameo::command
