#include "elements/composite/picture.h"

#include <algorithm>
#include <cstring>

#include "kernels/core/error.h"

namespace cameo {
namespace {

struct MappedFrame : Pinned {
  MappedFrame(const GstVideoInfo& info, GstBuffer* buffer, GstMapFlags flags) {
    if (!gst_video_frame_map(&frame, &info, buffer, flags)) {
      throw Error(Fault::frame,
                  "The decoder's frame of the background cannot be read. Save the "
                  "picture in another format.");
    }
  }
  ~MappedFrame() { gst_video_frame_unmap(&frame); }

  // Of a format with four bytes a pixel.
  uint8_t* pixel(int x, int y) const {
    return static_cast<uint8_t*>(frame.data[0]) + ptrdiff_t{y} * frame.info.stride[0] + 4 * x;
  }

  GstVideoFrame frame{};
};

// Four bytes a pixel, in the colours of `model`.
Picture blank(const GstVideoInfo& model, Size size) {
  GstVideoInfo info;
  const bool yuv = GST_VIDEO_INFO_IS_YUV(&model);
  gst_video_info_set_format(&info, yuv ? GST_VIDEO_FORMAT_AYUV : GST_VIDEO_FORMAT_RGBA, size.width,
                            size.height);
  if (yuv) info.colorimetry = model.colorimetry;
  info.colorimetry.primaries = model.colorimetry.primaries;
  info.colorimetry.transfer = model.colorimetry.transfer;
  info.par_n = model.par_n;
  info.par_d = model.par_d;
  return {own(gst_buffer_new_allocate(nullptr, info.size, nullptr)),
          parse_caps(own(gst_video_info_to_caps(&info)).get())};
}

// Undoes the orientation, of a picture with four bytes a pixel.
Picture turn(const Picture& picture, const Orientation& orientation) {
  const auto [transposed, across, down] = orientation;
  GstVideoInfo model = picture.info.gst;
  const Size size = picture.info.frame.size;
  if (transposed) std::swap(model.par_n, model.par_d);
  Picture result = blank(model, transposed ? Size{size.height, size.width} : size);
  const MappedFrame from(picture.info.gst, picture.buffer.get(), GST_MAP_READ);
  const MappedFrame to(result.info.gst, result.buffer.get(), GST_MAP_WRITE);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      std::memcpy(transposed ? to.pixel(y, x) : to.pixel(x, y),
                  from.pixel(across ? size.width - 1 - x : x, down ? size.height - 1 - y : y), 4);
    }
  }
  return result;
}

// A copy of a frame in any format and size, in AYUV or RGBA, and shrunk if it is above the limit.
Picture convert(GstBuffer* buffer, GstVideoInfo info) {
  // The converter insists that both sides agree on these.
  info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  info.fps_n = 0;
  info.fps_d = 1;
  const int factor = divide_up(std::max(info.width, info.height), kMaxSide);
  Picture result = blank(info, {divide_up(info.width, factor), divide_up(info.height, factor)});
  const MappedFrame from(info, buffer, GST_MAP_READ);
  MappedFrame to(result.info.gst, result.buffer.get(), GST_MAP_WRITE);
  GstVideoConverter* converter = gst_video_converter_new(&info, &result.info.gst, nullptr);
  require(converter != nullptr, "a decoder's format cannot be converted");
  gst_video_converter_frame(converter, &from.frame, &to.frame);
  gst_video_converter_free(converter);
  return result;
}

}  // namespace

bool is_too_large(const GstCaps* caps) {
  constexpr gint64 kMostPixels = 1 << 28;
  if (gst_caps_get_size(caps) == 0) return false;
  int width = 0;
  int height = 0;
  gst_structure_get_int(gst_caps_get_structure(caps, 0), "width", &width);
  gst_structure_get_int(gst_caps_get_structure(caps, 0), "height", &height);
  return gint64{width} * height > kMostPixels;
}

PicturePtr upright_picture(Ref<GstBuffer> buffer, GstCaps* caps, const Orientation& orientation) {
  const bool upright = orientation == Orientation{};
  if (gst_caps_can_intersect(caps, own(picture_caps()).get())) {
    Picture picture{std::move(buffer), parse_caps(caps), orientation};
    return std::make_shared<Picture>(upright ? std::move(picture) : reorient(picture, {}));
  }
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps))
    throw Error(Fault::frame, "The background's decoder gives ", to_string(caps),
                ". Save it in another format.");
  Picture picture = convert(buffer.get(), info);
  picture.orientation = orientation;
  return std::make_shared<Picture>(upright ? std::move(picture) : reorient(picture, {}));
}

Picture reorient(const Picture& picture, const Orientation& orientation) {
  Picture result = convert(picture.buffer.get(), picture.info.gst);
  for (const Orientation& step : {picture.orientation, orientation.inverse()}) {
    if (step != Orientation{}) result = turn(result, step);
  }
  // The codes are the same, and GstVideoInfo may have misread what they mean.
  if (GST_VIDEO_INFO_IS_YUV(&picture.info.gst)) {
    result.info.frame.colorimetry = picture.info.frame.colorimetry;
  }
  result.orientation = orientation;
  return result;
}

}  // namespace cameo
