#include "tests/elements/support/picture.h"

#include <cstring>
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

template <class Code>
Owned<GstCaps> caps_of(const PictureOf<Code>& picture) {
  Owned<GstCaps> caps(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, picture.format.c_str(), "width", G_TYPE_INT,
      picture.size().width, "height", G_TYPE_INT, picture.size().height, "framerate",
      GST_TYPE_FRACTION, 30, 1, "pixel-aspect-ratio", GST_TYPE_FRACTION, picture.pixel.width,
      picture.pixel.height, nullptr));
  if (picture.scan != Scan::progressive) {
    gst_caps_set_simple(caps.get(), "interlace-mode", G_TYPE_STRING,
                        picture.scan == Scan::interleaved ? "interleaved" : "mixed", nullptr);
  }
  if (!GST_VIDEO_FORMAT_INFO_IS_YUV(format_info(picture.format))) return caps;
  gst_caps_set_simple(caps.get(), "chroma-site", G_TYPE_STRING, "jpeg", nullptr);
  if (!picture.colorimetry.empty()) {
    gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING, picture.colorimetry.c_str(),
                        nullptr);
  }
  return caps;
}

class Mapped {
 public:
  Mapped(const Frame& frame, GstMapFlags flags) {
    GstVideoInfo info = info_of(frame);
    if (!gst_video_frame_map(&frame_, &info, frame.buffer.get(), flags)) {
      throw std::runtime_error("The frame cannot be mapped");
    }
  }
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  ~Mapped() { gst_video_frame_unmap(&frame_); }

  template <class Code>
  void read(int c, int y, int count, Code* codes) const {
    for_row(c, y, count, [&](int x, const uint8_t* at, size_t bytes, int shift, uint32_t most) {
      uint32_t word = *at;
      if (bytes > 1) std::memcpy(&word, at, bytes);
      codes[x] = static_cast<Code>(word >> shift & most);
    });
  }

  template <class Code>
  void write(int c, int y, int count, const Code* codes) const {
    for_row(c, y, count, [&](int x, uint8_t* at, size_t bytes, int shift, uint32_t most) {
      uint32_t word = 0;
      if (bytes == sizeof(word)) std::memcpy(&word, at, bytes);
      word = (word & 0x3fffffffU & ~(most << shift)) | uint32_t{codes[x]} << shift;
      std::memcpy(at, &word, bytes);
    });
  }

 private:
  // Calls visit(x, address, bytes, lowest bit, largest code) for each sample of a row.
  template <class Visit>
  void for_row(int c, int y, int count, const Visit& visit) const {
    const GstVideoFormatInfo& format = *frame_.info.finfo;
    const ptrdiff_t start = ptrdiff_t{y} * GST_VIDEO_FRAME_COMP_STRIDE(&frame_, c);
    if (format.format == GST_VIDEO_FORMAT_v210) {
      // GStreamer's table cannot describe it: Cb Y Cr Y, three to a word.
      for (int x = 0; x < count; ++x) {
        const int place = c == 0 ? 2 * x + 1 : 4 * x + 2 * (c - 1);
        visit(x, static_cast<uint8_t*>(frame_.data[0]) + start + place / 3 * 4, 4, place % 3 * 10,
              0x3ff);
      }
      return;
    }
    uint8_t* row = GST_VIDEO_FRAME_COMP_DATA(&frame_, c) + start;
    // GStreamer 1.22's table puts P010's V one byte after U, not one word.
    if (format.depth[c] > 8) row += format.poffset[c] % 2;
    for (int x = 0; x < count; ++x) {
      visit(x, row + x * format.pixel_stride[c], format.depth[c] > 8 ? 2 : 1, format.shift[c],
            (1U << format.depth[c]) - 1);
    }
  }

  GstVideoFrame frame_{};
};

void append_junk(const Frame& frame, size_t size) {
  const size_t start = gst_buffer_get_size(frame.buffer.get());
  gst_buffer_append_memory(frame.buffer.get(), gst_allocator_alloc(nullptr, size, nullptr));
  gst_buffer_memset(frame.buffer.get(), start, kJunk, size);
}

// Interlaced 4:2:0 of a height such as 486 has one more row of chroma, for the bottom field.
template <class Code>
int stored_rows(const PictureOf<Code>& picture, size_t c) {
  const int rows = picture.components[c].rows;
  const bool extra = picture.scan != Scan::progressive && rows < picture.size().height &&
                     picture.size().height % 4 == 2;
  return rows + (extra ? 1 : 0);
}

template <class Code>
void write(const PictureOf<Code>& picture, const Frame& frame) {
  if (picture.scan == Scan::interleaved || picture.scan == Scan::mixed_interlaced) {
    GST_BUFFER_FLAG_SET(frame.buffer.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
    GST_BUFFER_FLAG_SET(frame.buffer.get(), GST_VIDEO_BUFFER_FLAG_TFF);
  }
  const Mapped mapped(frame, GST_MAP_READWRITE);
  for (int c = 0; c < std::ssize(picture.components); ++c) {
    const cv::Mat_<Code>& codes = picture.components[c];
    for (int y = 0; y < stored_rows(picture, c); ++y) {
      mapped.write(c, y, codes.cols, codes[y < codes.rows ? y : std::max(y - 2, 0)]);
    }
  }
}

// From (R, G, B, 1) in 0..255 to Y, U and V, as BT.601, BT.709 and BT.2020 define it.
cv::Matx34d yuv_matrix(const std::string& name, int depth) {
  GstVideoColorimetry colorimetry;
  double kr = 0;
  double kb = 0;
  if (!gst_video_colorimetry_from_string(&colorimetry, name.c_str()) ||
      !gst_video_color_matrix_get_Kr_Kb(colorimetry.matrix, &kr, &kb)) {
    throw std::runtime_error(name + " names no matrix");
  }
  const bool full = colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  const double scale = 1 << (depth - 8);
  const double most = (1 << depth) - 1;
  const double kg = 1 - kr - kb;
  const double y = (full ? most : 219 * scale) / 255;
  const double u = (full ? most : 224 * scale) / 255 / (2 * (1 - kb));
  const double v = (full ? most : 224 * scale) / 255 / (2 * (1 - kr));
  // clang-format off
  return {y * kr,       y * kg,  y * kb,       full ? 0.0 : 16 * scale,
          -u * kr,      -u * kg, u * (1 - kb), 128 * scale,
          v * (1 - kr), -v * kg, -v * kb,      128 * scale};
  // clang-format on
}

template <class Code>
PictureOf<Code> make_flat(const std::string& format, cv::Size size, const cv::Scalar& codes,
                          const std::string& colorimetry) {
  if (sizeof(Code) == 1 && depth_of(format) > 8) {
    throw std::runtime_error(format + " needs a DeepPicture");
  }
  const GstVideoFormatInfo* info = format_info(format);
  PictureOf<Code> picture{format, colorimetry};
  for (int c = 0; c < static_cast<int>(info->n_components); ++c) {
    picture.components.emplace_back(GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(info, c, size.height),
                                    GST_VIDEO_FORMAT_INFO_SCALE_WIDTH(info, c, size.width),
                                    static_cast<Code>(codes[c]));
  }
  return picture;
}

template <class Code>
PictureOf<Code> make_noise(const std::string& format, cv::Size size,
                           const std::string& colorimetry) {
  auto picture = make_flat<Code>(format, size, {}, colorimetry);
  cv::RNG random(1);
  for (auto& component : picture.components) {
    random.fill(component, cv::RNG::UNIFORM, 0, 1 << depth_of(format));
  }
  return picture;
}

template <class Code>
PictureOf<Code> make_encoded(const cv::Mat3b& rgb, const std::string& format,
                             const std::string& colorimetry) {
  const int depth = depth_of(format);
  auto picture =
      make_flat<Code>(format, rgb.size(), cv::Scalar::all((1 << depth) - 1), colorimetry);
  cv::Mat codes;
  rgb.convertTo(codes, CV_32F);
  if (!GST_VIDEO_FORMAT_INFO_IS_RGB(format_info(format))) {
    cv::transform(codes, codes, yuv_matrix(format == "GRAY8" ? kFull709 : colorimetry, depth));
  }
  for (int c = 0; c < std::min<int>(3, picture.components.size()); ++c) {
    cv::Mat component;
    cv::extractChannel(codes, component, c);
    cv::resize(component, component, picture.components[c].size(), 0, 0, cv::INTER_AREA);
    component = cv::min(component, (1 << depth) - 1);
    component.convertTo(picture.components[c], picture.components[c].type());
  }
  return picture;
}

template <class Code>
int largest_difference(const PictureOf<Code>& a, const PictureOf<Code>& b, const cv::Mat1b& where) {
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

template <class Code>
Frame make_frame(const PictureOf<Code>& picture) {
  Frame frame{caps_of(picture), Owned<GstBuffer>(gst_buffer_new())};
  append_junk(frame, info_of(frame).size);
  write(picture, frame);
  return frame;
}

template <class Code>
Frame make_padded_frame(const PictureOf<Code>& picture, int padding, bool memory_per_plane) {
  Frame frame{caps_of(picture), Owned<GstBuffer>(gst_buffer_new())};
  GstVideoInfo info = info_of(frame);
  const guint planes = GST_VIDEO_INFO_N_PLANES(&info);
  size_t size = 0;
  for (guint plane = 0; plane < planes; ++plane) {
    info.offset[plane] = size + padding;
    info.stride[plane] += padding;
    const size_t bytes = padding + info.stride[plane] * stored_rows(picture, plane);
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

template <class Code>
PictureOf<Code> read_picture(const Frame& frame) {
  const GstVideoInfo info = info_of(frame);
  const char* colorimetry =
      gst_structure_get_string(gst_caps_get_structure(frame.caps.get(), 0), "colorimetry");
  auto picture = make_flat<Code>(GST_VIDEO_INFO_NAME(&info), {info.width, info.height}, {},
                                 colorimetry != nullptr ? colorimetry : "");
  const Mapped mapped(frame, GST_MAP_READ);
  for (int c = 0; c < std::ssize(picture.components); ++c) {
    cv::Mat_<Code>& codes = picture.components[c];
    for (int y = 0; y < codes.rows; ++y) mapped.read(c, y, codes.cols, codes[y]);
  }
  return picture;
}

}  // namespace

std::vector<std::string> all_formats() {
  std::vector<std::string> formats = kYuvFormats;
  formats.insert(formats.end(), kRgbFormats.begin(), kRgbFormats.end());
  return formats;
}

std::vector<std::string> every_format() {
  std::vector<std::string> formats = all_formats();
  formats.insert(formats.end(), kStudioFormats.begin(), kStudioFormats.end());
  formats.insert(formats.end(), kDeepFormats.begin(), kDeepFormats.end());
  return formats;
}

int depth_of(const std::string& format) { return static_cast<int>(format_info(format)->depth[0]); }

Picture flat(const std::string& format, cv::Size size, const cv::Scalar& codes,
             const std::string& colorimetry) {
  return make_flat<uint8_t>(format, size, codes, colorimetry);
}

Picture noise(const std::string& format, cv::Size size, const std::string& colorimetry) {
  return make_noise<uint8_t>(format, size, colorimetry);
}

Picture encode(const cv::Mat3b& rgb, const std::string& format, const std::string& colorimetry) {
  return make_encoded<uint8_t>(rgb, format, colorimetry);
}

DeepPicture deep_flat(const std::string& format, cv::Size size, const cv::Scalar& codes,
                      const std::string& colorimetry) {
  return make_flat<uint16_t>(format, size, codes, colorimetry);
}

DeepPicture deep_noise(const std::string& format, cv::Size size, const std::string& colorimetry) {
  return make_noise<uint16_t>(format, size, colorimetry);
}

DeepPicture deep_encode(const cv::Mat3b& rgb, const std::string& format,
                        const std::string& colorimetry) {
  return make_encoded<uint16_t>(rgb, format, colorimetry);
}

DeepPicture weave(const DeepPicture& top, const DeepPicture& bottom) {
  DeepPicture woven = top;
  woven.scan = Scan::interleaved;
  for (size_t c = 0; c < woven.components.size(); ++c) {
    cv::Mat1w& codes = woven.components[c];
    codes = codes.clone();
    for (int y = 1; y < codes.rows; y += 2) bottom.components[c].row(y).copyTo(codes.row(y));
  }
  return woven;
}

DeepPicture field_of(const DeepPicture& picture, int parity) {
  DeepPicture field{picture.format, picture.colorimetry};
  for (const cv::Mat1w& codes : picture.components) {
    cv::Mat1w& rows = field.components.emplace_back(0, codes.cols);
    for (int y = parity; y < codes.rows; y += 2) rows.push_back(cv::Mat1w(codes.row(y)));
  }
  return field;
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
  return largest_difference(a, b, where);
}

int difference(const DeepPicture& a, const DeepPicture& b) {
  return difference(a, b, cv::Mat1b(a.size(), 255));
}

int difference(const DeepPicture& a, const DeepPicture& b, const cv::Mat1b& where) {
  return largest_difference(a, b, where);
}

double iou(const cv::Mat1b& a, const cv::Mat1b& b) {
  return static_cast<double>(cv::countNonZero((a != 0) & (b != 0))) / cv::countNonZero(a | b);
}

Frame frame_of(const Picture& picture) { return make_frame(picture); }

Frame frame_of(const DeepPicture& picture) { return make_frame(picture); }

Frame padded_frame_of(const Picture& picture, int padding, bool memory_per_plane) {
  return make_padded_frame(picture, padding, memory_per_plane);
}

Frame padded_frame_of(const DeepPicture& picture, int padding, bool memory_per_plane) {
  return make_padded_frame(picture, padding, memory_per_plane);
}

Frame cropped_frame_of(const DeepPicture& picture, const cv::Rect& window) {
  Frame frame = padded_frame_of(picture, 0);
  gst_caps_set_simple(frame.caps.get(), "width", G_TYPE_INT, window.width, "height", G_TYPE_INT,
                      window.height, nullptr);
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(frame.buffer.get());
  crop->x = window.x;
  crop->y = window.y;
  crop->width = window.width;
  crop->height = window.height;
  return frame;
}

Picture picture_of(const Frame& frame) { return read_picture<uint8_t>(frame); }

DeepPicture deep_picture_of(const Frame& frame) { return read_picture<uint16_t>(frame); }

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
