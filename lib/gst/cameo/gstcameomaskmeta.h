/* Masks of people, as metadata on the buffer of the frame that they describe. */
#ifndef GST_CAMEO_MASK_META_H
#define GST_CAMEO_MASK_META_H

#include <gst/gst.h>

G_BEGIN_DECLS

/* NOLINTBEGIN(modernize-use-using): this header is C. */

#define GST_CAMEO_API __attribute__((visibility("default")))

/**
 * GstCameoMaskMeta:
 *
 * A person's alpha of each pixel, from 0 to 1, at the mask's own size. It is opaque and never
 * changes once it is attached. A buffer may carry several, and their union counts.
 */
typedef struct GstCameoMaskMeta GstCameoMaskMeta;

/**
 * GST_CAMEO_MASK_META_VERSION:
 *
 * Rises when masks gain information. Whatever an earlier version offered stays.
 */
#define GST_CAMEO_MASK_META_VERSION 2

/**
 * GstCameoFrameId:
 * @stream: unique to one run of the element that first saw the frame
 * @number: the frame's place in that run, from 0
 *
 * The identity of a frame. Unlike a timestamp it is never missing, and re-timing keeps it.
 */
typedef struct {
  guint64 stream;
  guint64 number;
} GstCameoFrameId;

/**
 * GstCameoTransform:
 *
 * Maps the point (x, y) of a mask to (xx * x + xy * y + x0, yx * x + yy * y + y0) in the frame.
 * Both are in pixels, and the centre of the first pixel is (0.5, 0.5).
 */
typedef struct {
  gdouble xx, xy, x0;
  gdouble yx, yy, y0;
} GstCameoTransform;

GST_CAMEO_API GType gst_cameo_mask_meta_api_get_type(void);
#define GST_CAMEO_MASK_META_API_TYPE (gst_cameo_mask_meta_api_get_type())

/**
 * gst_buffer_add_cameo_mask_meta:
 * @buffer: a writable buffer
 * @producer: who made the mask
 * @values: (array zero-terminated=0): @height rows of @width values, without padding; they are
 * copied
 * @width: 1 to 8192
 * @height: 1 to 8192
 * @frame_width: the width of the frame in @buffer
 * @frame_height: its height
 * @transform: (nullable): where the mask lies, or %NULL to stretch it over the frame; it must be
 *   invertible, with every coefficient below 1e9
 *
 * Attaches a mask that was computed from the frame in @buffer. What it does not cover is
 * background.
 *
 * Returns: (transfer none) (nullable): the mask, or %NULL if an argument is not valid
 */
GST_CAMEO_API GstCameoMaskMeta* gst_buffer_add_cameo_mask_meta(
    GstBuffer* buffer, const gchar* producer, const gfloat* values, guint width, guint height,
    guint frame_width, guint frame_height, const GstCameoTransform* transform);

/**
 * gst_buffer_get_cameo_mask_meta:
 * @buffer: a buffer
 * @index: from 0, in the order in which the masks were attached
 *
 * Returns: (transfer none) (nullable): the mask, or %NULL if there are no more
 */
GST_CAMEO_API GstCameoMaskMeta* gst_buffer_get_cameo_mask_meta(GstBuffer* buffer, guint index);

/**
 * gst_buffer_get_cameo_frame_id:
 * @buffer: a buffer
 * @id: (out caller-allocates): the identity of the frame in @buffer
 *
 * A frame gets its identity with its first mask or poses.
 *
 * Returns: whether the frame has one
 */
GST_CAMEO_API gboolean gst_buffer_get_cameo_frame_id(GstBuffer* buffer, GstCameoFrameId* id);

/**
 * gst_cameo_mask_meta_get_version:
 * @meta: a mask
 *
 * Returns: the #GST_CAMEO_MASK_META_VERSION of the library that made the mask
 */
GST_CAMEO_API guint gst_cameo_mask_meta_get_version(const GstCameoMaskMeta* meta);

/**
 * gst_cameo_mask_meta_get_producer:
 * @meta: a mask
 *
 * Returns: (transfer none): who made the mask; for an element, its name
 */
GST_CAMEO_API const gchar* gst_cameo_mask_meta_get_producer(const GstCameoMaskMeta* meta);

/**
 * gst_cameo_mask_meta_get_source:
 * @meta: a mask
 * @id: (out caller-allocates): the identity of the frame that the mask was computed from
 */
GST_CAMEO_API void gst_cameo_mask_meta_get_source(const GstCameoMaskMeta* meta,
                                                  GstCameoFrameId* id);

/**
 * gst_cameo_mask_meta_get_age:
 * @meta: a mask
 *
 * With an `interval`, cameosegment reuses a mask on the frames between two runs of its model. Masks
 * have an age from version 2 on.
 *
 * Returns: how many frames before this one the mask's source was; 0 unless it is reused
 */
GST_CAMEO_API guint gst_cameo_mask_meta_get_age(const GstCameoMaskMeta* meta);

/**
 * gst_cameo_mask_meta_get_size:
 * @meta: a mask
 * @width: (out): the mask's own width
 * @height: (out): its height
 */
GST_CAMEO_API void gst_cameo_mask_meta_get_size(const GstCameoMaskMeta* meta, guint* width,
                                                guint* height);

/**
 * gst_cameo_mask_meta_get_transform:
 * @meta: a mask
 * @transform: (out caller-allocates): from the mask to the frame that carries it
 */
GST_CAMEO_API void gst_cameo_mask_meta_get_transform(const GstCameoMaskMeta* meta,
                                                     GstCameoTransform* transform);

/**
 * gst_cameo_mask_meta_map: (skip)
 * @meta: a mask
 * @error: return location for the reason of a failure
 *
 * Waits for a mask that a GPU is still computing, and reads it back. There is nothing to unmap.
 *
 * Returns: (transfer none) (nullable): the rows of the mask, without padding, for as long as the
 * buffer carries @meta; or %NULL if the GPU failed
 */
GST_CAMEO_API const gfloat* gst_cameo_mask_meta_map(const GstCameoMaskMeta* meta, GError** error);

/**
 * gst_cameo_mask_meta_get_values:
 * @meta: a mask
 * @count: (out): the number of values, which is the width times the height
 * @error: return location for the reason of a failure
 *
 * Does what gst_cameo_mask_meta_map() does, in a form that other languages can call.
 *
 * Returns: (array length=count) (transfer none): the values, row by row, or %NULL if the GPU failed
 */
GST_CAMEO_API const gfloat* gst_cameo_mask_meta_get_values(const GstCameoMaskMeta* meta,
                                                           gsize* count, GError** error);

/* NOLINTEND(modernize-use-using) */

G_END_DECLS

#endif
