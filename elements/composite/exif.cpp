#include "elements/composite/exif.h"

#include <array>

namespace cameo {
namespace {

using namespace std::string_view_literals;

std::string_view part(std::string_view bytes, size_t at, size_t count) {
  return at <= bytes.size() ? bytes.substr(at, count) : std::string_view();
}

// 0 beyond the end.
size_t number(std::string_view bytes, size_t at, size_t count, bool big_endian = true) {
  const std::string_view digits = part(bytes, at, count);
  size_t value = 0;
  for (size_t i = 0; i < count && digits.size() == count; ++i) {
    value = value << 8 | static_cast<uint8_t>(digits[big_endian ? i : count - 1 - i]);
  }
  return value;
}

// The TIFF structure in a JPEG file's APP1 segment or a PNG file's eXIf chunk.
std::string_view find_tiff(std::string_view file) {
  if (file.starts_with("\xff\xd8")) {
    for (size_t at = 2; number(file, at, 1) == 0xff; at += 2 + number(file, at + 2, 2)) {
      if (number(file, at + 1, 1) == 0xe1 && part(file, at + 4, 6) == "Exif\0\0"sv) {
        return part(file, at + 10, number(file, at + 2, 2));
      }
    }
  } else if (file.starts_with("\x89PNG")) {
    for (size_t at = 8; at < file.size(); at += 12 + std::min(number(file, at, 4), file.size())) {
      if (part(file, at + 4, 4) == "eXIf") return part(file, at + 8, number(file, at, 4));
    }
  }
  return {};
}

}  // namespace

std::optional<GstVideoOrientationMethod> exif_orientation(std::string_view file) {
  static constexpr std::array kMethods{GST_VIDEO_ORIENTATION_IDENTITY, GST_VIDEO_ORIENTATION_HORIZ,
                                       GST_VIDEO_ORIENTATION_180,      GST_VIDEO_ORIENTATION_VERT,
                                       GST_VIDEO_ORIENTATION_UL_LR,    GST_VIDEO_ORIENTATION_90R,
                                       GST_VIDEO_ORIENTATION_UR_LL,    GST_VIDEO_ORIENTATION_90L};
  constexpr size_t kOrientationTag = 0x112;
  constexpr size_t kEntryBytes = 12;
  const std::string_view tiff = find_tiff(file);
  const auto read = [&](size_t at, size_t count) {
    return number(tiff, at, count, tiff.starts_with("MM"));
  };
  const size_t directory = read(4, 4);
  for (size_t i = 0; i < read(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    const size_t value = read(entry + 8, 2);
    if (read(entry, 2) == kOrientationTag && value >= 1 && value <= kMethods.size()) {
      return kMethods[value - 1];
    }
  }
  return std::nullopt;
}

}  // namespace cameo
