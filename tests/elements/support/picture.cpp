#include "tests/elements/support/picture.h"

#include <opencv2/imgproc.hpp>
#include <stdexcept>

#include "tests/elements/support/pipeline.h"
#include "tests/support/environment.h"

namespace cameo::test {
namespace {

constexpr uint8_t kJunk = 0xa5;

const GstVideoFormatInfo* format_info(const std::string& format) {
  return gst_video_format_get_info(gst_video_format_from_string(format.c_str()));
}

Owned<GstCaps> caps_of(const Picture& picture) {
  Owned<GstCaps> caps(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, picture.format.c_str(), "width", G_TYPE_INT,
      picture.size().width, "height", G_TYPE_INT, picture.size().height, "framerate",
      GST_TYPE_FRACTION, 30, 1, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, nullptr));
  if (!GST_VIDEO_FORMAT_INFO_IS_YUV(format_info(picture.format))) return caps;
  gst_caps_set_simple(caps.get(), "chroma-site", G_TYPE_STRING, "jpeg", nullptr);
  if (!picture.colorimetry.empty()) {
    gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING, picture.colorimetry.c_str(),
                        nullptr);
  }
  return caps;
}

// Calls visit(code in the buffer, code in the picture) for every sample.
template <class Components, class Visit>
void for_each_code(const Frame& frame, GstMapFlags flags, Components& components, Visit visit) {
  GstVideoInfo info = info_of(frame);
  GstVideoFrame mapped;
  if (!gst_video_frame_map(&mapped, &info, frame.buffer.get(), flags)) {
    throw std::runtime_error("The frame cannot be mapped");
  }
  for (size_t c = 0; c < components.size(); ++c) {
    const int step = GST_VIDEO_FRAME_COMP_PSTRIDE(&mapped, c);
    for (int y = 0; y < components[c].rows; ++y) {
      uint8_t* row =
          GST_VIDEO_FRAME_COMP_DATA(&mapped, c) + y * GST_VIDEO_FRAME_COMP_STRIDE(&mapped, c);
      auto* codes = components[c][y];
      for (int x = 0; x < components[c].cols; ++x) visit(row[x * step], codes[x]);
    }
  }
  gst_video_frame_unmap(&mapped);
}

void append_junk(const Frame& frame, size_t size) {
  const size_t start = gst_buffer_get_size(frame.buffer.get());
  gst_buffer_append_memory(frame.buffer.get(), gst_allocator_alloc(nullptr, size, nullptr));
  gst_buffer_memset(frame.buffer.get(), start, kJunk, size);
}

void write(const Picture& picture, const Frame& frame) {
  for_each_code(frame, GST_MAP_WRITE, picture.components,
                [](uint8_t& to, uint8_t from) { to = from; });
}

// From (R, G, B, 1) to Y, U and V, as BT.601 and BT.709 define it.
cv::Matx34d yuv_matrix(const std::string& name) {
  GstVideoColorimetry colorimetry;
  double kr = 0;
  double kb = 0;
  if (!gst_video_colorimetry_from_string(&colorimetry, name.c_str()) ||
      !gst_video_color_matrix_get_Kr_Kb(colorimetry.matrix, &kr, &kb)) {
    throw std::runtime_error(name + " names no matrix");
  }
  const bool full = colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  const double kg = 1 - kr - kb;
  const double y = full ? 1 : 219.0 / 255;
  const double u = (full ? 1 : 224.0 / 255) / (2 * (1 - kb));
  const double v = (full ? 1 : 224.0 / 255) / (2 * (1 - kr));
  // clang-format off
  return {y * kr,       y * kg,  y * kb,       full ? 0.0 : 16.0,
          -u * kr,      -u * kg, u * (1 - kb), 128,
          v * (1 - kr), -v * kg, -v * kb,      128};
  // clang-format on
}

}  // namespace

std::vector<std::string> all_formats() {
  std::vector<std::string> formats = kYuvFormats;
  formats.insert(formats.end(), kRgbFormats.begin(), kRgbFormats.end());
  return formats;
}

Picture flat(const std::string& format, cv::Size size, const cv::Scalar& codes,
             const std::string& colorimetry) {
  const GstVideoFormatInfo* info = format_info(format);
  Picture picture{format, colorimetry};
  for (int c = 0; c < static_cast<int>(info->n_components); ++c) {
    picture.components.emplace_back(GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(info, c, size.height),
                                    GST_VIDEO_FORMAT_INFO_SCALE_WIDTH(info, c, size.width),
                                    static_cast<uint8_t>(codes[c]));
  }
  return picture;
}

Picture noise(const std::string& format, cv::Size size, const std::string& colorimetry) {
  Picture picture = flat(format, size, {}, colorimetry);
  cv::RNG random(1);
  for (cv::Mat1b& component : picture.components) random.fill(component, cv::RNG::UNIFORM, 0, 256);
  return picture;
}

Picture encode(const cv::Mat3b& rgb, const std::string& format, const std::string& colorimetry) {
  Picture picture = flat(format, rgb.size(), cv::Scalar::all(255), colorimetry);
  cv::Mat codes;
  rgb.convertTo(codes, CV_32F);
  if (GST_VIDEO_FORMAT_INFO_IS_YUV(format_info(format))) {
    cv::transform(codes, codes, yuv_matrix(colorimetry));
  }
  for (int c = 0; c < 3; ++c) {
    cv::Mat component;
    cv::extractChannel(codes, component, c);
    cv::resize(component, component, picture.components[c].size(), 0, 0, cv::INTER_AREA);
    component.convertTo(picture.components[c], CV_8U);
  }
  return picture;
}

cv::Mat3b load_rgb(const std::string& path) {
  Pipeline pipeline("filesrc location=" + in_quotes(path) +
                    " ! decodebin ! videoconvert ! video/x-raw,format=RGB ! " + kSink);
  cv::Mat rgb;
  cv::merge(picture_of(pipeline.drain().at(0)).components, rgb);
  return rgb;
}

cv::Mat3b astronaut(cv::Size size) {
  static const cv::Mat3b original = load_rgb(astronaut_path());
  cv::Mat3b resized;
  cv::resize(original, resized, size, 0, 0, cv::INTER_AREA);
  return resized;
}

int difference(const Picture& a, const Picture& b) {
  return difference(a, b, cv::Mat1b(a.size(), 255));
}

int difference(const Picture& a, const Picture& b, const cv::Mat1b& where) {
  if (a.format != b.format || a.size() != b.size()) {
    throw std::runtime_error(cv::format("%s at %dx%d is not %s at %dx%d", a.format.c_str(),
                                        a.size().width, a.size().height, b.format.c_str(),
                                        b.size().width, b.size().height));
  }
  double largest = 0;
  for (size_t c = 0; c < a.components.size(); ++c) {
    cv::Mat1b covered;
    cv::resize(where != 0, covered, a.components[c].size(), 0, 0, cv::INTER_AREA);
    covered = covered == 255;
    if (cv::countNonZero(covered) == 0) throw std::runtime_error("There is nothing to compare");
    largest = std::max(largest, cv::norm(a.components[c], b.components[c], cv::NORM_INF, covered));
  }
  return static_cast<int>(largest);
}

double iou(const cv::Mat1b& a, const cv::Mat1b& b) {
  return static_cast<double>(cv::countNonZero((a != 0) & (b != 0))) / cv::countNonZero(a | b);
}

Frame frame_of(const Picture& picture) {
  Frame frame{caps_of(picture), Owned<GstBuffer>(gst_buffer_new())};
  append_junk(frame, info_of(frame).size);
  write(picture, frame);
  return frame;
}

Frame padded_frame_of(const Picture& picture, int padding, bool memory_per_plane) {
  Frame frame{caps_of(picture), Owned<GstBuffer>(gst_buffer_new())};
  GstVideoInfo info = info_of(frame);
  const guint planes = GST_VIDEO_INFO_N_PLANES(&info);
  size_t size = 0;
  for (guint plane = 0; plane < planes; ++plane) {
    info.offset[plane] = size + padding;
    info.stride[plane] += padding;
    const size_t bytes = padding + info.stride[plane] * picture.components[plane].rows;
    if (memory_per_plane) append_junk(frame, bytes);
    size += bytes;
  }
  if (!memory_per_plane) append_junk(frame, size);
  gst_buffer_add_video_meta_full(frame.buffer.get(), GST_VIDEO_FRAME_FLAG_NONE,
                                 GST_VIDEO_INFO_FORMAT(&info), info.width, info.height, planes,
                                 info.offset, info.stride);
  write(picture, frame);
  return frame;
}

Picture picture_of(const Frame& frame) {
  const GstVideoInfo info = info_of(frame);
  const char* colorimetry =
      gst_structure_get_string(gst_caps_get_structure(frame.caps.get(), 0), "colorimetry");
  Picture picture = flat(GST_VIDEO_INFO_NAME(&info), {info.width, info.height}, {},
                         colorimetry != nullptr ? colorimetry : "");
  for_each_code(frame, GST_MAP_READ, picture.components,
                [](uint8_t from, uint8_t& to) { to = from; });
  return picture;
}

GstVideoInfo info_of(const Frame& frame) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, frame.caps.get())) {
    throw std::runtime_error("These are not the caps of a video: " +
                             take_string(gst_caps_to_string(frame.caps.get())));
  }
  return info;
}

std::vector<uint8_t> bytes_of(const Frame& frame) {
  std::vector<uint8_t> bytes(gst_buffer_get_size(frame.buffer.get()));
  bytes.resize(gst_buffer_extract(frame.buffer.get(), 0, bytes.data(), bytes.size()));
  return bytes;
}

Frame at(GstClockTime pts, Frame frame) {
  frame.buffer->pts = pts;
  frame.buffer->duration = GST_SECOND / 30;
  return frame;
}

Frame with_mask(Frame frame, const cv::Mat1f& mask, const GstCameoTransform* transform) {
  const GstVideoInfo info = info_of(frame);
  if (gst_buffer_add_cameo_mask_meta(frame.buffer.get(), "test", mask.clone()[0], mask.cols,
                                     mask.rows, info.width, info.height, transform) == nullptr) {
    throw std::runtime_error("The mask was refused");
  }
  return frame;
}

cv::Mat1f mask_of(const Frame& frame, guint index) {
  const GstCameoMaskMeta* meta = gst_buffer_get_cameo_mask_meta(frame.buffer.get(), index);
  if (meta == nullptr) throw std::runtime_error("The frame has no such mask");
  GError* error = nullptr;
  const float* values = gst_cameo_mask_meta_map(meta, &error);
  if (const Owned<GError> owned{error}) throw std::runtime_error(owned->message);
  guint width = 0;
  guint height = 0;
  gst_cameo_mask_meta_get_size(meta, &width, &height);
  cv::Mat1f mask(static_cast<int>(height), static_cast<int>(width));
  std::copy_n(values, mask.total(), mask[0]);
  return mask;
}

cv::Mat1f box_mask(cv::Size size, const cv::Rect& box) {
  cv::Mat1f mask(size, 0.0F);
  mask(box) = 1.0F;
  return mask;
}

}  // namespace cameo::test
