#include "elements/common/stream/caps.h"

#include <algorithm>

#include "kernels/core/error.h"

namespace cameo {
namespace {

template <class Test>
GstCaps* caps_for(const Test& takes) {
  std::string names;
  int count = 0;
  for (const Format& format : all_formats()) {
    if (takes(format)) names += text(count++ == 0 ? "" : ",", format.name);
  }
  return gst_caps_from_string(text("video/x-raw, format=(string)",
                                   count > 1 ? "{" + names + "}" : names, ", width=[1,", kMaxSide,
                                   "], height=[1,", kMaxSide, "], framerate=(fraction)[0,max]")
                                  .c_str());
}

// GstVideoInfo replaces a partly unknown colorimetry as a whole. That would turn the full range of
// "1:0:0:0", which H.264 decoders often give, into limited range. Only unknown fields are
// defaulted.
GstVideoColorimetry completed_colorimetry(const GstCaps* caps, const GstVideoInfo& info) {
  GstVideoColorimetry given{};
  if (const gchar* name =
          gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry")) {
    gst_video_colorimetry_from_string(&given, name);
  }
  GstVideoInfo usual;
  gst_video_info_set_format(&usual, GST_VIDEO_INFO_FORMAT(&info), info.width, info.height);
  if (given.range == GST_VIDEO_COLOR_RANGE_UNKNOWN) given.range = usual.colorimetry.range;
  if (!GST_VIDEO_INFO_IS_YUV(&info) || given.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN ||
      given.matrix == GST_VIDEO_COLOR_MATRIX_RGB) {
    given.matrix = usual.colorimetry.matrix;
  }
  return given;
}

ColourSpace colour_space_of(const GstVideoColorimetry& colorimetry) {
  ColourSpace space;
  if (colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020) {
    space.primaries = Primaries::bt2020;
  } else if (colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432 ||
             colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTERP431) {
    space.primaries = Primaries::p3;
  }
  if (colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084) space.transfer = Transfer::pq;
  if (colorimetry.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67) space.transfer = Transfer::hlg;
  return space;
}

Colorimetry colorimetry_of(const GstCaps* caps, const GstVideoInfo& info) {
  const GstVideoColorimetry completed = completed_colorimetry(caps, info);
  Colorimetry result{.space = colour_space_of(completed)};
  result.full_range = completed.range == GST_VIDEO_COLOR_RANGE_0_255;
  if (GST_VIDEO_INFO_IS_YUV(&info)) {
    gst_video_color_matrix_get_Kr_Kb(completed.matrix, &result.kr, &result.kb);
  }
  result.cosited_x = (info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0;
  result.cosited_y = (info.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;
  return result;
}

}  // namespace

VideoInfo parse_caps(const GstCaps* caps) {
  VideoInfo info{};
  if (gst_caps_is_fixed(caps) && gst_video_info_from_caps(&info.gst, caps)) {
    info.frame = {find_format(GST_VIDEO_INFO_NAME(&info.gst)),
                  {info.gst.width, info.gst.height},
                  colorimetry_of(caps, info.gst)};
    if (info.gst.par_n > 0 && info.gst.par_d > 0) {
      constexpr double kWidest = 16;  // Beyond any real format, and safe for every transform.
      info.frame.pixel_aspect =
          std::clamp(1.0 * info.gst.par_n / info.gst.par_d, 1 / kWidest, kWidest);
    }
    info.frame.interlaced =
        info.gst.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED && info.gst.height > 1;
  }
  if (info.frame.format == nullptr || !info.frame.size.within_limits()) {
    throw Error(Fault::frame, "The caps ", to_string(caps),
                " are not supported. Put videoconvert, and for frames above 8192x8192 videoscale, "
                "before this element.");
  }
  if (info.gst.interlace_mode == GST_VIDEO_INTERLACE_MODE_FIELDS ||
      info.gst.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE) {
    throw Error(Fault::frame, "The caps have interlace-mode=",
                gst_video_interlace_mode_to_string(info.gst.interlace_mode),
                ", which stores the fields apart. Make the source send interleaved frames, or put "
                "deinterlace before this element.");
  }
  return info;
}

GstCaps* gray_caps() {
  return caps_for([](const Format& format) { return format.family == Family::gray; });
}

// A source that can make anything takes its own favourite from the first structure, which would be
// a deep format with alpha if that were in it.
GstCaps* picture_caps() {
  static constexpr std::array<std::string_view, 4> kEveryday{"NV12", "I420", "YUY2", "UYVY"};
  const auto everyday = [](const Format& format) {
    return format.family == Family::rgb || std::ranges::count(kEveryday, format.name) != 0;
  };
  GstCaps* caps = caps_for(everyday);
  gst_caps_append(caps, caps_for([&](const Format& format) { return !everyday(format); }));
  return caps;
}

Ref<GstCaps> with_clear_colorimetry(GstCaps* caps) {
  const GstVideoInfo stock = parse_caps(caps).gst;
  GstVideoColorimetry completed = completed_colorimetry(caps, stock);
  auto result = own(gst_caps_copy(caps));
  if (GST_VIDEO_INFO_IS_YUV(&stock) && completed.range != stock.colorimetry.range) {
    gst_caps_set_simple(result.get(), "colorimetry", G_TYPE_STRING,
                        own(gst_video_colorimetry_to_string(&completed)).get(), nullptr);
  }
  return result;
}

}  // namespace cameo
