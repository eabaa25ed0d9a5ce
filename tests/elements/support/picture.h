// Pictures and masks as OpenCV matrices, and their way into and out of buffers. The layouts come
// from GStreamer and the arithmetic from OpenCV, so nothing here shares code with the plugin.
#pragma once

#include <gst/cameo/cameo.h>
#include <gst/video/video.h>

#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "tests/elements/support/owned.h"

namespace cameo::test {

inline const std::vector<std::string> kYuvFormats{"NV12", "I420", "YUY2", "UYVY"};
inline const std::vector<std::string> kRgbFormats{"RGB",  "BGR",  "RGBA", "BGRA", "ARGB",
                                                  "ABGR", "RGBx", "BGRx", "xRGB", "xBGR"};
// The formats above.
std::vector<std::string> all_formats();

// The further formats of 8 bits, and those of 10, which need a DeepPicture.
inline const std::vector<std::string> kStudioFormats{"YV12", "NV21", "Y42B", "NV16",
                                                     "Y444", "AYUV", "A420", "GRAY8"};
inline const std::vector<std::string> kDeepFormats{"P010_10LE", "I420_10LE", "I422_10LE", "v210",
                                                   "A422_10LE"};
// All four lists.
std::vector<std::string> every_format();
int depth_of(const std::string& format);

// Values of `colorimetry`, beside "bt601" and "bt709", which are limited.
inline constexpr const char* kFull601 = "1:4:0:0";
inline constexpr const char* kFull709 = "1:3:0:0";
inline constexpr const char* kMatrix2020 = "2:6:5:1";  // With the primaries of BT.709.
inline constexpr const char* kFullOnly = "1:0:0:0";    // How full-range H.264 decodes.

// The caps' interlace-mode and the buffer's flags. The top field comes first.
enum class Scan { progressive, interleaved, mixed_interlaced, mixed_progressive };

template <class Code>
struct PictureOf {
  std::string format;
  std::string colorimetry;  // If empty, the caps leave it out.
  // Y, U, V or R, G, B, each at its own size; then any alpha.
  std::vector<cv::Mat_<Code>> components;
  Scan scan = Scan::progressive;
  cv::Size pixel{1, 1};  // Its shape.

  cv::Size size() const { return components.at(0).size(); }
};

using Picture = PictureOf<uint8_t>;
// In any format, with the codes at the format's own depth.
using DeepPicture = PictureOf<uint16_t>;

// Codes are in the order of the components.
Picture flat(const std::string& format, cv::Size size, const cv::Scalar& codes,
             const std::string& colorimetry = "");
// Every code from 0 to 255, the same on each call.
Picture noise(const std::string& format, cv::Size size, const std::string& colorimetry = "");
// The colorimetry must name a matrix. RGB formats ignore it, and GRAY8 is full-range BT.709.
Picture encode(const cv::Mat3b& rgb, const std::string& format,
               const std::string& colorimetry = "bt601");

DeepPicture deep_flat(const std::string& format, cv::Size size, const cv::Scalar& codes,
                      const std::string& colorimetry = "");
DeepPicture deep_noise(const std::string& format, cv::Size size,
                       const std::string& colorimetry = "");
DeepPicture deep_encode(const cv::Mat3b& rgb, const std::string& format,
                        const std::string& colorimetry = "bt601");
// An interleaved picture with the even rows of one, and the odd rows of the other.
DeepPicture weave(const DeepPicture& top, const DeepPicture& bottom);
// The even (0) or odd (1) rows of each component.
DeepPicture field_of(const DeepPicture& picture, int parity);

cv::Mat3b load_rgb(const std::string& path);
cv::Mat3b astronaut(cv::Size size = {512, 512});

// The largest difference between two codes. It throws unless format and size are the same.
int difference(const Picture& a, const Picture& b);
// The same, over the samples whose pixels are all set in `where`, which must leave some.
int difference(const Picture& a, const Picture& b, const cv::Mat1b& where);
int difference(const DeepPicture& a, const DeepPicture& b);
int difference(const DeepPicture& a, const DeepPicture& b, const cv::Mat1b& where);
// Intersection over union of the values that are not 0.
double iou(const cv::Mat1b& a, const cv::Mat1b& b);

// A new, writable buffer without timestamps, in the caps' default layout.
Frame frame_of(const Picture& picture);
Frame frame_of(const DeepPicture& picture);
// With junk before each plane and after each row, as a GstVideoMeta tells.
Frame padded_frame_of(const Picture& picture, int padding, bool memory_per_plane = false);
Frame padded_frame_of(const DeepPicture& picture, int padding, bool memory_per_plane = false);
// The whole picture, with caps and a GstVideoCropMeta that show only the window.
Frame cropped_frame_of(const DeepPicture& picture, const cv::Rect& window);
// Both follow the buffer's GstVideoMeta, if it has one, and ignore a GstVideoCropMeta.
Picture picture_of(const Frame& frame);
DeepPicture deep_picture_of(const Frame& frame);
GstVideoInfo info_of(const Frame& frame);
// What a file sink would write.
std::vector<uint8_t> bytes_of(const Frame& frame);

// Gives the frame a time and a thirtieth of a second to last.
Frame at(GstClockTime pts, Frame frame);
// Attaches a mask through the public library.
Frame with_mask(Frame frame, const cv::Mat1f& mask, const GstCameoTransform* transform = nullptr);
// Reads one through it. It throws if there is none.
cv::Mat1f mask_of(const Frame& frame, guint index = 0);

inline cv::Mat1f uniform_mask(float alpha) { return cv::Mat1f(4, 4, alpha); }
// A mask of 1 inside the rectangle and 0 around it.
cv::Mat1f box_mask(cv::Size size, const cv::Rect& box);

}  // namespace cameo::test
