// The public functions of gstcameotensormeta.h.
#include "lib/metas.h"

GstCameoTensorMeta* gst_buffer_get_cameo_tensor_meta(GstBuffer* buffer, guint index) {
  g_return_val_if_fail(GST_IS_BUFFER(buffer), nullptr);
  return reinterpret_cast<GstCameoTensorMeta*>(
      cameo::nth_meta(buffer, GST_CAMEO_TENSOR_META_API_TYPE, index));
}

const gchar* gst_cameo_tensor_meta_get_name(const GstCameoTensorMeta* meta) {
  g_return_val_if_fail(meta != nullptr, nullptr);
  return meta->record.name.c_str();
}

const gchar* gst_cameo_tensor_meta_get_producer(const GstCameoTensorMeta* meta) {
  g_return_val_if_fail(meta != nullptr, nullptr);
  return meta->record.producer.c_str();
}

void gst_cameo_tensor_meta_get_source(const GstCameoTensorMeta* meta, GstCameoFrameId* id) {
  g_return_if_fail(meta != nullptr && id != nullptr);
  *id = meta->record.source;
}

const gint* gst_cameo_tensor_meta_get_shape(const GstCameoTensorMeta* meta, gsize* rank) {
  g_return_val_if_fail(meta != nullptr && rank != nullptr, nullptr);
  *rank = meta->record.dimensions.size();
  return meta->record.dimensions.data();
}

const gfloat* gst_cameo_tensor_meta_map(const GstCameoTensorMeta* meta, gsize* count,
                                        GError** error) {
  g_return_val_if_fail(meta != nullptr && count != nullptr, nullptr);
  const float* values = cameo::map_floats(*meta->record.values, error);
  *count = values != nullptr ? meta->record.values->size() / sizeof(float) : 0;
  return values;
}
