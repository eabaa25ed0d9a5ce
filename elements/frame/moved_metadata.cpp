#include "elements/frame/moved_metadata.h"

#include "elements/common/results/analytics.h"
#include "lib/outline_link.h"
#include "lib/regions.h"

namespace cameo {
namespace {

template <class Meta>
bool move_result(GstMeta* meta, const Reframing& change) {
  auto& record = reinterpret_cast<Meta*>(meta)->record;
  if (record.frame != change.from) return false;
  reframe(record, change);
  return true;
}

// Returns whether it stays.
bool move_meta(GstMeta* meta, const Reframing& change) {
  const GType api = meta->info->api;
  if (api == GST_CAMEO_MASK_META_API_TYPE) return move_result<GstCameoMaskMeta>(meta, change);
  if (api == GST_CAMEO_OBJECT_META_API_TYPE) return move_result<GstCameoObjectMeta>(meta, change);
  if (api == GST_CAMEO_POSE_META_API_TYPE) return move_result<GstCameoPoseMeta>(meta, change);
  if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
    auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
    const Box box = box_of(region).through(change.pixels()) & Box::of(change.to);
    if (box.area() > 0) set_box(region, box);
    return box.area() > 0;
  }
  const std::string_view name = g_type_name(api);
  return api == GST_CAMEO_TENSOR_META_API_TYPE ||
         !(name.starts_with("GstAnalytics") ||
           gst_meta_api_type_has_tag(api, g_quark_from_static_string(GST_META_TAG_VIDEO_SIZE_STR)));
}

}  // namespace

void move_metadata(GstBuffer* buffer, const Reframing& change) {
  std::vector<GstMeta*> all;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(buffer, &state)) all.push_back(meta);
  for (GstMeta* meta : all) {
    // The pool's own describes the new frame.
    if (meta->info->api != GST_VIDEO_META_API_TYPE &&
        !GST_META_FLAG_IS_SET(meta, GST_META_FLAG_LOCKED) && !move_meta(meta, change))
      gst_buffer_remove_meta(buffer, meta);
  }
  for (guint index = 0; GstCameoMaskMeta* meta = gst_buffer_get_cameo_mask_meta(buffer, index);) {
    if (change.only_stretches() || link_outline(meta->record, outline_key(meta->record), buffer)) {
      attach_analytics_mask(buffer, meta->record.mask, change.to);
      ++index;
    } else {
      gst_buffer_remove_meta(buffer, &meta->meta);
    }
  }
}

}  // namespace cameo
