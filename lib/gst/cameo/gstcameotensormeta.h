/* The outputs of a model that cameoinfer ran on a frame, as metadata on its buffer. */
#ifndef GST_CAMEO_TENSOR_META_H
#define GST_CAMEO_TENSOR_META_H

#include <gst/cameo/gstcameomaskmeta.h>

G_BEGIN_DECLS

/* NOLINTBEGIN(modernize-use-using): this header is C. */

/**
 * GstCameoTensorMeta:
 *
 * One output of a model. Its values are floats, whatever their type in the model's file, and stay
 * on the device that computed them until they are mapped. It is opaque.
 */
typedef struct GstCameoTensorMeta GstCameoTensorMeta;

GST_CAMEO_API GType gst_cameo_tensor_meta_api_get_type(void);
#define GST_CAMEO_TENSOR_META_API_TYPE (gst_cameo_tensor_meta_api_get_type())

/**
 * gst_buffer_get_cameo_tensor_meta:
 * @buffer: a buffer
 * @index: from 0, in the order of the elements and of each model's outputs
 *
 * Returns: (transfer none) (nullable): the tensor, or %NULL if there are not that many
 */
GST_CAMEO_API GstCameoTensorMeta* gst_buffer_get_cameo_tensor_meta(GstBuffer* buffer, guint index);

/**
 * gst_cameo_tensor_meta_get_name:
 * @meta: a tensor
 *
 * Returns: its name in the model
 */
GST_CAMEO_API const gchar* gst_cameo_tensor_meta_get_name(const GstCameoTensorMeta* meta);

/**
 * gst_cameo_tensor_meta_get_producer:
 * @meta: a tensor
 *
 * Returns: the name of the element that attached it
 */
GST_CAMEO_API const gchar* gst_cameo_tensor_meta_get_producer(const GstCameoTensorMeta* meta);

/**
 * gst_cameo_tensor_meta_get_source:
 * @meta: a tensor
 * @id: (out caller-allocates): the frame that the model saw
 */
GST_CAMEO_API void gst_cameo_tensor_meta_get_source(const GstCameoTensorMeta* meta,
                                                    GstCameoFrameId* id);

/**
 * gst_cameo_tensor_meta_get_shape:
 * @meta: a tensor
 * @rank: (out): the number of dimensions
 *
 * Returns: (array length=rank) (transfer none): their sizes, the outermost first
 */
GST_CAMEO_API const gint* gst_cameo_tensor_meta_get_shape(const GstCameoTensorMeta* meta,
                                                          gsize* rank);

/**
 * gst_cameo_tensor_meta_map:
 * @meta: a tensor
 * @count: (out): the number of values
 * @error: return location for the reason of a failure
 *
 * Waits for the model, and reads the values back if they are on a GPU.
 *
 * Returns: (array length=count) (transfer none): the values, which last as long as @meta, or %NULL
 * if the GPU failed
 */
GST_CAMEO_API const gfloat* gst_cameo_tensor_meta_map(const GstCameoTensorMeta* meta, gsize* count,
                                                      GError** error);

/* NOLINTEND(modernize-use-using) */

G_END_DECLS

#endif
