// The public functions of gstcameoposemeta.h.
#include <bit>

#include "lib/metas.h"

using namespace cameo;

static_assert(GST_CAMEO_POSE_N_LANDMARKS == kLandmarks);

GstCameoPoseMeta* gst_buffer_get_cameo_pose_meta(GstBuffer* buffer) {
  g_return_val_if_fail(GST_IS_BUFFER(buffer), nullptr);
  GstMeta* last = nullptr;
  gpointer state = nullptr;
  while (GstMeta* meta =
             gst_buffer_iterate_meta_filtered(buffer, &state, GST_CAMEO_POSE_META_API_TYPE))
    last = meta;
  return reinterpret_cast<GstCameoPoseMeta*>(last);
}

GstCameoPoseMeta* gst_buffer_add_cameo_pose_meta(GstBuffer* buffer, guint frame_width,
                                                 guint frame_height) {
  const Size frame = size_of(frame_width, frame_height);
  if (!GST_IS_BUFFER(buffer) || !gst_buffer_is_writable(buffer) || !frame.within_limits()) {
    GST_WARNING("Poses need a writable buffer, and a frame with sides of 1 to 8192");
    return nullptr;
  }
  return attach_poses(buffer, {{}, frame, identify_frame(buffer, {new_stream_id(), 0})});
}

void gst_cameo_pose_meta_add_pose(GstCameoPoseMeta* meta, guint id, gfloat score,
                                  const GstCameoLandmark* landmarks) {
  g_return_if_fail(meta != nullptr && landmarks != nullptr);
  Pose& pose = meta->record.poses.emplace_back(Pose{id, score});
  for (Landmark& landmark : pose.landmarks) landmark = std::bit_cast<Landmark>(*landmarks++);
}

guint gst_cameo_pose_meta_get_n_poses(const GstCameoPoseMeta* meta) {
  g_return_val_if_fail(meta != nullptr, 0);
  return meta->record.poses.size();
}

gboolean gst_cameo_pose_meta_get_pose(const GstCameoPoseMeta* meta, guint pose, guint* id,
                                      gfloat* score) {
  g_return_val_if_fail(meta != nullptr && id != nullptr && score != nullptr, FALSE);
  if (pose >= meta->record.poses.size()) return FALSE;
  *id = meta->record.poses[pose].id;
  *score = meta->record.poses[pose].score;
  return TRUE;
}

gboolean gst_cameo_pose_meta_get_landmark(const GstCameoPoseMeta* meta, guint pose, guint index,
                                          GstCameoLandmark* landmark) {
  g_return_val_if_fail(meta != nullptr && landmark != nullptr, FALSE);
  if (pose >= meta->record.poses.size() || index >= GST_CAMEO_POSE_N_LANDMARKS) return FALSE;
  *landmark = std::bit_cast<GstCameoLandmark>(meta->record.poses[pose].landmarks[index]);
  return TRUE;
}

void gst_cameo_pose_meta_get_source(const GstCameoPoseMeta* meta, GstCameoFrameId* id) {
  g_return_if_fail(meta != nullptr && id != nullptr);
  *id = meta->record.source;
}
