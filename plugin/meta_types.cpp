// Registers Cameo's metadata, and says how it follows a frame through other elements.
#include <gst/video/video.h>

#include <algorithm>
#include <cmath>
#include <new>

#include "plugin/metas.h"

namespace cameo {
namespace {

bool copies_whole(GQuark type, gpointer data) {
  return GST_META_TRANSFORM_IS_COPY(type) && !static_cast<GstMetaTransformCopy*>(data)->region;
}

double display_aspect(const GstVideoInfo& info) {
  return static_cast<double>(info.width) * info.par_n / info.height / info.par_d;
}

// videoscale adds borders when the display aspect changes, but reports a plain stretch.
bool scales_without_borders(const GstVideoMetaTransform& scale) {
  const double change = display_aspect(*scale.in_info) / display_aspect(*scale.out_info) - 1;
  return std::abs(change) * std::max(scale.out_info->width, scale.out_info->height) < 1;
}

// A mask that cannot follow is dropped, so the compositor hides the picture.
gboolean transform_mask(GstBuffer* to, GstMeta* meta, GstBuffer* /*from*/, GQuark type,
                        gpointer data) noexcept try {
  MaskRecord record = reinterpret_cast<GstCameoMaskMeta*>(meta)->record;
  if (GST_VIDEO_META_TRANSFORM_IS_SCALE(type)) {
    const auto& scale = *static_cast<GstVideoMetaTransform*>(data);
    const Size before{scale.in_info->width, scale.in_info->height};
    const Size after{scale.out_info->width, scale.out_info->height};
    if (before != record.frame || !scales_without_borders(scale)) return FALSE;
    record.mask.to_frame = record.mask.to_frame.then(Affine::stretch(before, after));
    record.frame = after;
  } else if (!copies_whole(type, data)) {
    return FALSE;
  }
  attach_mask(to, std::move(record));
  return TRUE;
} catch (const std::bad_alloc&) {
  return FALSE;
}

gboolean init_mask(GstMeta* meta, gpointer /*params*/, GstBuffer* /*buffer*/) {
  new (&reinterpret_cast<GstCameoMaskMeta*>(meta)->record) MaskRecord();
  return TRUE;
}

void free_mask(GstMeta* meta, GstBuffer* /*buffer*/) {
  reinterpret_cast<GstCameoMaskMeta*>(meta)->record.~MaskRecord();
}

// A frame that has an identity keeps it, so a mask copied from another frame can be told apart.
gboolean transform_frame(GstBuffer* to, GstMeta* meta, GstBuffer* /*from*/, GQuark /*type*/,
                         gpointer /*data*/) {
  identify_frame(to, reinterpret_cast<FrameMeta*>(meta)->id);
  return TRUE;
}

gboolean init_frame(GstMeta* meta, gpointer /*params*/, GstBuffer* /*buffer*/) {
  reinterpret_cast<FrameMeta*>(meta)->id = {};
  return TRUE;
}

GType register_metas() {
  const gchar* no_tags[] = {nullptr};
  gst_meta_register(gst_meta_api_type_register("GstCameoFrameMetaAPI", no_tags), kFrameMetaName,
                    sizeof(FrameMeta), init_frame, nullptr, transform_frame);
  const gchar* tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                         GST_META_TAG_VIDEO_ORIENTATION_STR, nullptr};
  const GType api = gst_meta_api_type_register("GstCameoMaskMetaAPI", tags);
  gst_meta_register(api, kMaskMetaName, sizeof(GstCameoMaskMeta), init_mask, free_mask,
                    transform_mask);
  return api;
}

}  // namespace
}  // namespace cameo

GType gst_cameo_mask_meta_api_get_type() {
  static const GType kApi = cameo::register_metas();
  return kApi;
}
