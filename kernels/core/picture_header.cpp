#include "kernels/core/picture_header.h"

#include <algorithm>
#include <array>

namespace cameo {
namespace {

using namespace std::string_view_literals;

// By the value of EXIF's tag, from 1.
constexpr std::array<Orientation, 8> kExifOrientations{{{false, false, false},
                                                        {false, true, false},
                                                        {false, true, true},
                                                        {false, false, true},
                                                        {true, false, false},
                                                        {true, false, true},
                                                        {true, true, true},
                                                        {true, true, false}}};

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

// The content of a JPEG file's first segment whose marker and content are `wanted`.
template <class Test>
std::string_view find_segment(std::string_view file, const Test& wanted) {
  if (!file.starts_with("\xff\xd8")) return {};
  for (size_t at = 2; number(file, at, 1) == 0xff; at += 2 + number(file, at + 2, 2)) {
    const std::string_view content = part(file, at + 4, number(file, at + 2, 2));
    if (wanted(number(file, at + 1, 1), content)) return content;
  }
  return {};
}

std::string_view find_webp_chunk(std::string_view file, std::string_view name) {
  if (!file.starts_with("RIFF") || part(file, 8, 4) != "WEBP") return {};
  for (size_t at = 12; at < file.size();) {
    const size_t size = std::min(number(file, at + 4, 4, false), file.size());
    if (part(file, at, 4) == name) return part(file, at + 8, size);
    at += 8 + size + size % 2;
  }
  return {};
}

std::string_view find_png_chunk(std::string_view file, std::string_view name) {
  if (!file.starts_with("\x89PNG")) return {};
  for (size_t at = 8; at < file.size(); at += 12 + std::min(number(file, at, 4), file.size())) {
    if (part(file, at + 4, 4) == name) return part(file, at + 8, number(file, at, 4));
  }
  return {};
}

// EXIF is a TIFF structure.
std::string_view find_tiff(std::string_view file) {
  static constexpr std::string_view kLabel = "Exif\0\0"sv;
  if (is_tiff(file)) return file;
  std::string_view exif = find_segment(file, [](size_t marker, std::string_view content) {
    return marker == 0xe1 && content.starts_with(kLabel);
  });
  if (exif.empty()) exif = find_png_chunk(file, "eXIf");
  if (exif.empty()) exif = find_webp_chunk(file, "EXIF");
  return exif.starts_with(kLabel) ? exif.substr(kLabel.size()) : exif;
}

// The first directory of a TIFF structure.
class TiffDirectory {
 public:
  explicit TiffDirectory(std::string_view tiff) : tiff_(tiff) {}

  // Only for a value of 16 bits.
  std::optional<size_t> value_of(size_t tag) const {
    for (size_t i = 0; i < entries(); ++i) {
      if (read(entry(i), 2) == tag) return read(entry(i) + 8, 2);
    }
    return std::nullopt;
  }
  bool is_last() const { return read(entry(entries()), 4) == 0; }

 private:
  size_t read(size_t at, size_t count) const {
    return number(tiff_, at, count, tiff_.starts_with("MM"));
  }
  size_t entries() const { return read(read(4, 4), 2); }
  size_t entry(size_t i) const { return read(4, 4) + 2 + 12 * i; }

  std::string_view tiff_;
};

}  // namespace

// It has mirrored the picture, as if the orientation did not swap the axes.
Orientation left_by_libtiff(const Orientation& noted) {
  return noted.transposed ? noted.then({false, noted.reversed_y, noted.reversed_x}) : Orientation{};
}

TiffFacts tiff_facts(std::string_view file) {
  constexpr size_t kCompressionTag = 259;
  constexpr size_t kExtraSamplesTag = 338;
  if (!is_tiff(file)) return {};
  const TiffDirectory directory(file);
  const size_t compression = directory.value_of(kCompressionTag).value_or(0);
  return {compression == 6 || compression == 7, directory.value_of(kExtraSamplesTag).has_value(),
          !directory.is_last()};
}

bool is_tiff(std::string_view file) {
  return file.starts_with("II*") || file.starts_with("MM\0*"sv);
}

bool is_cmyk_jpeg(std::string_view file) {
  const std::string_view frame = find_segment(
      file,
      [](size_t marker, std::string_view /*content*/) { return marker >= 0xc0 && marker <= 0xc2; });
  return number(frame, 5, 1) == 4;  // Its components.
}

bool is_animated_webp(std::string_view file) { return !find_webp_chunk(file, "ANIM").empty(); }

bool is_animated_png(std::string_view file) {
  return number(find_png_chunk(file, "acTL"), 0, 4) > 1;
}

bool is_heif(std::string_view file) {
  static constexpr std::array kBrands{"heic"sv, "heix"sv, "mif1"sv, "avif"sv};
  return part(file, 4, 4) == "ftyp" && std::ranges::count(kBrands, part(file, 8, 4)) > 0;
}

bool has_exif(std::string_view file) { return !find_tiff(file).empty(); }

std::optional<Orientation> exif_orientation(std::string_view file) {
  constexpr size_t kOrientationTag = 0x112;
  const size_t value = TiffDirectory(find_tiff(file)).value_of(kOrientationTag).value_or(0);
  if (value < 1 || value > kExifOrientations.size()) return std::nullopt;
  return kExifOrientations[value - 1];
}

std::string exif_segment(const Orientation& orientation) {
  // The marker and the length, a big-endian TIFF header, and a directory with one 16-bit entry.
  std::string segment(
      "\xff\xe1\0\x22"
      "Exif\0\0"
      "MM\0*\0\0\0\x08"
      "\0\x01\x01\x12\0\x03\0\0\0\x01\0"sv);
  segment += static_cast<char>(std::ranges::find(kExifOrientations, orientation) -
                               kExifOrientations.begin() + 1);
  return segment.append(6, '\0');
}

}  // namespace cameo
