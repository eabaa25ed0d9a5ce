// Reads the facts in a picture's file that decoders do not pass on.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/core/orientation.h"

namespace cameo {

// Returns how a JPEG, PNG, WebP or TIFF file's picture is stored, if it says.
std::optional<Orientation> exif_orientation(std::string_view file);
// Returns a JPEG segment of EXIF data that says this and nothing else.
std::string exif_segment(const Orientation& orientation);
bool has_exif(std::string_view file);

// Returns what is still to be done to a TIFF file's picture once libtiff has read it.
Orientation left_by_libtiff(const Orientation& noted);

// All are false for a file that is no TIFF.
struct TiffFacts {
  bool holds_jpeg = false;  // FFmpeg 5 makes such a picture black, and reports no error.
  bool has_alpha = false;
  bool has_more_pages = false;
};
TiffFacts tiff_facts(std::string_view file);

bool is_tiff(std::string_view file);
bool is_cmyk_jpeg(std::string_view file);
bool is_heif(std::string_view file);  // HEIC or AVIF.
bool is_animated_webp(std::string_view file);
bool is_animated_png(std::string_view file);

}  // namespace cameo
