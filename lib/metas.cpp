#include "lib/metas.h"

#include <algorithm>
#include <utility>

namespace cameo {
namespace {

const GstMetaInfo* info_of(const char* name) {
  gst_cameo_mask_meta_api_get_type();  // Registers all of them.
  return gst_meta_get_info(name);
}

template <class Meta>
Meta* attach(GstBuffer* buffer, const char* name, decltype(Meta::record) record) {
  auto* meta = reinterpret_cast<Meta*>(gst_buffer_add_meta(buffer, info_of(name), nullptr));
  meta->record = std::move(record);
  return meta;
}

}  // namespace

Size size_of(guint width, guint height) {
  constexpr guint kTooLong = kMaxSide + 1;
  return {static_cast<int>(std::min(width, kTooLong)),
          static_cast<int>(std::min(height, kTooLong))};
}

guint64 new_stream_id() { return guint64{g_random_int()} << 32U | g_random_int(); }

FrameMeta* find_frame_meta(GstBuffer* buffer) {
  return reinterpret_cast<FrameMeta*>(gst_buffer_get_meta(buffer, info_of(kFrameMetaName)->api));
}

GstCameoFrameId identify_frame(GstBuffer* buffer, GstCameoFrameId fresh) {
  if (const FrameMeta* known = find_frame_meta(buffer)) return known->id;
  GstMeta* added = gst_buffer_add_meta(buffer, info_of(kFrameMetaName), nullptr);
  reinterpret_cast<FrameMeta*>(added)->id = fresh;
  reinterpret_cast<FrameMeta*>(added)->passed_over = false;
  return fresh;
}

GstCameoMaskMeta* attach_mask(GstBuffer* buffer, MaskRecord record) {
  return attach<GstCameoMaskMeta>(buffer, kMaskMetaName, std::move(record));
}

GstCameoPoseMeta* attach_poses(GstBuffer* buffer, PoseRecord record) {
  return attach<GstCameoPoseMeta>(buffer, kPoseMetaName, std::move(record));
}

GstCameoObjectMeta* attach_objects(GstBuffer* buffer, ObjectRecord record) {
  return attach<GstCameoObjectMeta>(buffer, kObjectMetaName, std::move(record));
}

GstCameoTensorMeta* attach_tensor(GstBuffer* buffer, TensorRecord record) {
  return attach<GstCameoTensorMeta>(buffer, kTensorMetaName, std::move(record));
}

GstMeta* nth_meta(GstBuffer* buffer, GType api, guint index) {
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(buffer, &state, api)) {
    if (index-- == 0) return meta;
  }
  return nullptr;
}

Buffer::Fail into(GError** error) {
  return [error](const char* message) {
    g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, message);
  };
}

const float* map_floats(Buffer& values, GError** error) {
  return reinterpret_cast<const float*>(values.try_read(into(error)));
}

std::span<const Pose> poses_on(GstBuffer* buffer, Size frame) {
  const GstCameoPoseMeta* meta = gst_buffer_get_cameo_pose_meta(buffer);
  if (meta == nullptr || meta->record.frame != frame) return {};
  return meta->record.poses;
}

std::vector<Mask> masks_on(GstBuffer* buffer, Size frame) {
  std::vector<Mask> masks;
  for (guint index = 0; const auto* meta = gst_buffer_get_cameo_mask_meta(buffer, index); ++index) {
    if (meta->record.frame == frame) masks.push_back(meta->record.mask);
  }
  return masks;
}

const ObjectRecord* detections_on(GstBuffer* buffer, Size frame) {
  const ObjectRecord* best = nullptr;
  for (guint index = 0; GstMeta* meta = nth_meta(buffer, GST_CAMEO_OBJECT_META_API_TYPE, index);
       ++index) {
    const ObjectRecord& record = reinterpret_cast<GstCameoObjectMeta*>(meta)->record;
    if (record.frame != frame) continue;
    if (best == nullptr || record.found->blind.empty() || !best->found->blind.empty())
      best = &record;
  }
  return best;
}

}  // namespace cameo
