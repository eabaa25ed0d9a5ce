#include "elements/infer/picture_output.h"

#include <algorithm>
#include <cmath>

#include "elements/common/results/stamps.h"
#include "elements/common/stream/caps.h"

namespace cameo {
namespace {

int fixate_side(GstStructure* fields, const char* name, double wanted) {
  int side = static_cast<int>(std::lround(std::clamp<double>(wanted, 1, kMaxSide)));
  gst_structure_fixate_field_nearest_int(fields, name, side);
  gst_structure_get_int(fields, name, &side);
  return side;
}

// The pixels' shape makes up for the model's if it may. Otherwise a side that is free does.
void fixate_size(GstStructure* fields, const GstVideoInfo& from, Size size) {
  constexpr const char* kAspect = "pixel-aspect-ratio";
  GstStructure* trial = gst_structure_copy(fields);
  size = {fixate_side(trial, "width", size.width), fixate_side(trial, "height", size.height)};
  gst_structure_free(trial);
  int across = 1;
  int down = 1;
  gst_util_fraction_multiply(from.width * size.height, from.height * size.width, from.par_n,
                             from.par_d, &across, &down);
  if (gst_structure_has_field(fields, kAspect)) {
    gst_structure_fixate_field_nearest_fraction(fields, kAspect, across, down);
    gst_structure_get_fraction(fields, kAspect, &across, &down);
  } else {
    gst_structure_set(fields, kAspect, GST_TYPE_FRACTION, across, down, nullptr);
  }
  const double shape =
      1.0 * from.width * from.par_n * down / from.height / from.par_d / std::max(across, 1);
  fixate_side(fields, "height", fixate_side(fields, "width", size.height * shape) / shape);
}

}  // namespace

Ref<GstCaps> any_picture_like(GstCaps* caps, GstPadDirection given_at) {
  auto loose = own(gst_caps_new_empty());
  for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
    GstStructure* one = gst_structure_new_empty("video/x-raw");
    if (const GValue* rate =
            gst_structure_get_value(gst_caps_get_structure(caps, index), "framerate")) {
      gst_structure_set_value(one, "framerate", rate);
    }
    if (given_at == GST_PAD_SINK) {
      gst_structure_set(one, "interlace-mode", G_TYPE_STRING, "progressive", nullptr);
    }
    loose = own(gst_caps_merge_structure(loose.release(), one));
  }
  return own(gst_caps_intersect(loose.get(), own(picture_caps()).get()));
}

Ref<GstCaps> fixate_picture(GstCaps* input, Ref<GstCaps> allowed, Size size) {
  const GstVideoInfo from = parse_caps(input).gst;
  const auto same_format = own(gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                                                   GST_VIDEO_INFO_NAME(&from), nullptr));
  auto caps =
      own(gst_caps_intersect_full(allowed.get(), same_format.get(), GST_CAPS_INTERSECT_FIRST));
  const bool keeps_format = !gst_caps_is_empty(caps.get());
  caps = own(gst_caps_make_writable(gst_caps_truncate((keeps_format ? caps : allowed).release())));

  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  fixate_size(fields, from, size);
  for (const char* name : {"colorimetry", "chroma-site"}) {
    const char* value = gst_structure_get_string(gst_caps_get_structure(input, 0), name);
    if (!keeps_format || value == nullptr) continue;
    if (gst_structure_has_field(fields, name)) {
      gst_structure_fixate_field_string(fields, name, value);
    } else {
      gst_structure_set(fields, name, G_TYPE_STRING, value, nullptr);
    }
  }
  return with_clear_colorimetry(own(gst_caps_fixate(caps.release())).get());
}

void remove_stale_metadata(GstBuffer* picture, bool resized) {
  remove_stamp(picture);
  if (!resized) return;
  const auto remove = [](GstBuffer* /*buffer*/, GstMeta** meta, gpointer /*data*/) -> gboolean {
    const GQuark size = g_quark_from_static_string(GST_META_TAG_VIDEO_SIZE_STR);
    if (!GST_META_FLAG_IS_SET(*meta, GST_META_FLAG_LOCKED) &&
        (*meta)->info->api != GST_VIDEO_META_API_TYPE &&
        gst_meta_api_type_has_tag((*meta)->info->api, size)) {
      *meta = nullptr;
    }
    return TRUE;
  };
  gst_buffer_foreach_meta(picture, remove, nullptr);
}

}  // namespace cameo
