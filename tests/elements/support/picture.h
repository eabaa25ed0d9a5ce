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
std::vector<std::string> all_formats();

// Values of `colorimetry`, beside "bt601" and "bt709", which are limited.
inline constexpr const char* kFull601 = "1:4:0:0";
inline constexpr const char* kFull709 = "1:3:0:0";
inline constexpr const char* kFullOnly = "1:0:0:0";  // How full-range H.264 decodes.

struct Picture {
  std::string format;
  std::string colorimetry;            // If empty, the caps leave it out.
  std::vector<cv::Mat1b> components;  // Y, U, V or R, G, B, each at its own size; then any alpha.

  cv::Size size() const { return components.at(0).size(); }
};

// Codes are in the order of the components.
Picture flat(const std::string& format, cv::Size size, const cv::Scalar& codes,
             const std::string& colorimetry = "");
// Every code from 0 to 255, the same on each call.
Picture noise(const std::string& format, cv::Size size, const std::string& colorimetry = "");
// The colorimetry must name a matrix. RGB formats ignore it.
Picture encode(const cv::Mat3b& rgb, const std::string& format,
               const std::string& colorimetry = "bt601");

cv::Mat3b load_rgb(const std::string& path);
cv::Mat3b astronaut(cv::Size size = {512, 512});

// The largest difference between two codes. It throws unless format and size are the same.
int difference(const Picture& a, const Picture& b);
// The same, over the samples whose pixels are all set in `where`, which must leave some.
int difference(const Picture& a, const Picture& b, const cv::Mat1b& where);
// Intersection over union of the values that are not 0.
double iou(const cv::Mat1b& a, const cv::Mat1b& b);

// A new, writable buffer without timestamps, in the caps' default layout.
Frame frame_of(const Picture& picture);
// With junk before each plane and after each row, as a GstVideoMeta tells.
Frame padded_frame_of(const Picture& picture, int padding, bool memory_per_plane = false);
// Follows the buffer's GstVideoMeta, if it has one.
Picture picture_of(const Frame& frame);
GstVideoInfo info_of(const Frame& frame);
// What a file sink would write.
std::vector<uint8_t> bytes_of(const Frame& frame);

// Gives the frame a time and a thirtieth of a second to last.
Frame at(GstClockTime pts, Frame frame);
// Attaches a mask through the public library.
Frame with_mask(Frame frame, const cv::Mat1f& mask, const GstCameoTransform* transform = nullptr);
// Reads one through it. It throws if there is none.
cv::Mat1f mask_of(const Frame& frame, guint index = 0);

inline cv::Mat1f uniform_mask(float share) { return cv::Mat1f(4, 4, share); }
// A mask of 1 inside the rectangle and 0 around it.
cv::Mat1f box_mask(cv::Size size, const cv::Rect& box);

}  // namespace cameo::test
