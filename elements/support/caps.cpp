#include "elements/support/caps.h"

#include "elements/support/ref.h"
#include "kernels/core/error.h"

namespace cameo {
namespace {

GstCaps* caps_for(const std::string& formats) {
  return gst_caps_from_string(text("video/x-raw, format=(string)", formats, ", width=[1,", kMaxSide,
                                   "], height=[1,", kMaxSide, "], framerate=(fraction)[0,max]")
                                  .c_str());
}

// GstVideoInfo replaces a partly unknown colorimetry as a whole. That would turn the full range of
// "1:0:0:0", which H.264 decoders often give, into limited range. Only unknown fields are
// defaulted.
Colorimetry colorimetry_of(const GstCaps* caps, const GstVideoInfo& info) {
  GstVideoColorimetry given{};
  if (const gchar* name =
          gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry")) {
    gst_video_colorimetry_from_string(&given, name);
  }
  const bool yuv = GST_VIDEO_INFO_IS_YUV(&info);
  Colorimetry result;
  result.full_range = given.range == GST_VIDEO_COLOR_RANGE_UNKNOWN
                          ? !yuv
                          : given.range == GST_VIDEO_COLOR_RANGE_0_255;
  if (yuv && !gst_video_color_matrix_get_Kr_Kb(given.matrix, &result.kr, &result.kb)) {
    constexpr int kStandardDefinitionLines = 576;
    gst_video_color_matrix_get_Kr_Kb(info.height > kStandardDefinitionLines
                                         ? GST_VIDEO_COLOR_MATRIX_BT709
                                         : GST_VIDEO_COLOR_MATRIX_BT601,
                                     &result.kr, &result.kb);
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
  }
  if (info.frame.format == nullptr || !info.frame.size.within_limits()) {
    throw Error(Fault::frame, "The caps ", to_string(caps),
                " are not supported. Put videoconvert, and for frames above 8192x8192 videoscale, "
                "before this element.");
  }
  return info;
}

GstCaps* picture_caps() {
  std::string names;
  for (const Format& format : all_formats()) {
    if (format.family != Family::gray) names += text(names.empty() ? "{" : ",", format.name);
  }
  return caps_for(names + "}");
}

GstCaps* gray_caps() { return caps_for("GRAY8"); }

}  // namespace cameo
