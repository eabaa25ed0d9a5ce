// The public functions of gstcameomaskmeta.h.
#include <cstring>
#include <exception>

#include "lib/metas.h"

using namespace cameo;

GstCameoMaskMeta* gst_buffer_add_cameo_mask_meta(GstBuffer* buffer, const gchar* producer,
                                                 const gfloat* values, guint width, guint height,
                                                 guint frame_width, guint frame_height,
                                                 const GstCameoTransform* transform) try {
  const Size size = size_of(width, height);
  const Size frame = size_of(frame_width, frame_height);
  if (!GST_IS_BUFFER(buffer) || !gst_buffer_is_writable(buffer) || producer == nullptr ||
      values == nullptr || !size.within_limits() || !frame.within_limits()) {
    GST_WARNING("A mask needs a writable buffer, a producer, values, and sides of 1 to 8192");
    return nullptr;
  }
  const Affine to_frame = transform == nullptr
                              ? Affine::stretch(size, frame)
                              : Affine{transform->xx, transform->xy, transform->x0,
                                       transform->yx, transform->yy, transform->y0};
  if (!to_frame.inverse()) {
    GST_WARNING("A mask's transform must be finite and invertible");
    return nullptr;
  }
  const Grid grid{allocate_host(mask_bytes(size)), size};
  std::memcpy(grid.buffer->write_floats(), values, grid.buffer->size());
  return attach_mask(
      buffer, {{grid, to_frame}, frame, producer, identify_frame(buffer, {new_stream_id(), 0})});
} catch (const std::exception& error) {
  GST_WARNING("%s", error.what());
  return nullptr;
}

GstCameoMaskMeta* gst_buffer_get_cameo_mask_meta(GstBuffer* buffer, guint index) {
  g_return_val_if_fail(GST_IS_BUFFER(buffer), nullptr);
  return reinterpret_cast<GstCameoMaskMeta*>(nth_meta(buffer, GST_CAMEO_MASK_META_API_TYPE, index));
}

gboolean gst_buffer_get_cameo_frame_id(GstBuffer* buffer, GstCameoFrameId* id) {
  g_return_val_if_fail(GST_IS_BUFFER(buffer) && id != nullptr, FALSE);
  const FrameMeta* meta = find_frame_meta(buffer);
  if (meta == nullptr) return FALSE;
  *id = meta->id;
  return TRUE;
}

guint gst_cameo_mask_meta_get_version(const GstCameoMaskMeta* meta) {
  g_return_val_if_fail(meta != nullptr, 0);
  return GST_CAMEO_MASK_META_VERSION;
}

const gchar* gst_cameo_mask_meta_get_producer(const GstCameoMaskMeta* meta) {
  g_return_val_if_fail(meta != nullptr, nullptr);
  return meta->record.producer.c_str();
}

void gst_cameo_mask_meta_get_source(const GstCameoMaskMeta* meta, GstCameoFrameId* id) {
  g_return_if_fail(meta != nullptr && id != nullptr);
  *id = meta->record.source;
}

guint gst_cameo_mask_meta_get_age(const GstCameoMaskMeta* meta) {
  g_return_val_if_fail(meta != nullptr, 0);
  return meta->record.age;
}

void gst_cameo_mask_meta_get_size(const GstCameoMaskMeta* meta, guint* width, guint* height) {
  g_return_if_fail(meta != nullptr && width != nullptr && height != nullptr);
  *width = meta->record.mask.grid.size.width;
  *height = meta->record.mask.grid.size.height;
}

void gst_cameo_mask_meta_get_transform(const GstCameoMaskMeta* meta, GstCameoTransform* transform) {
  g_return_if_fail(meta != nullptr && transform != nullptr);
  const Affine& m = meta->record.mask.to_frame;
  *transform = {m.xx, m.xy, m.x0, m.yx, m.yy, m.y0};
}

const gfloat* gst_cameo_mask_meta_map(const GstCameoMaskMeta* meta, GError** error) {
  g_return_val_if_fail(meta != nullptr, nullptr);
  return map_floats(*meta->record.mask.grid.buffer, error);
}

const gfloat* gst_cameo_mask_meta_get_values(const GstCameoMaskMeta* meta, gsize* count,
                                             GError** error) {
  g_return_val_if_fail(meta != nullptr && count != nullptr, nullptr);
  const gfloat* values = gst_cameo_mask_meta_map(meta, error);
  *count = values != nullptr ? meta->record.mask.grid.size.area() : 0;
  return values;
}
