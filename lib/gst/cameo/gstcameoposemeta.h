/* The poses of the people in a frame, as metadata on its buffer. */
#ifndef GST_CAMEO_POSE_META_H
#define GST_CAMEO_POSE_META_H

#include <gst/cameo/gstcameomaskmeta.h>

G_BEGIN_DECLS

/* NOLINTBEGIN(modernize-use-using): this header is C. */

/**
 * GstCameoPoseMeta:
 *
 * A list of people, which is empty if nobody is in view. It is opaque.
 */
typedef struct GstCameoPoseMeta GstCameoPoseMeta;

/**
 * GST_CAMEO_POSE_N_LANDMARKS:
 *
 * The landmarks of each person, in the order of MediaPipe's BlazePose.
 */
#define GST_CAMEO_POSE_N_LANDMARKS 33

/**
 * GstCameoLandmark:
 * @x: as a fraction of the frame's width; it may lie outside the frame
 * @y: as a fraction of the frame's height
 * @z: depth behind the hips, on the scale of @x
 * @visibility: the probability that the point is in the frame and not hidden
 * @presence: the probability that it is in the frame
 * @world_x: metres from the centre of the hips, rightwards in the picture
 * @world_y: downwards
 * @world_z: away from the camera
 */
typedef struct {
  gfloat x, y, z;
  gfloat visibility, presence;
  gfloat world_x, world_y, world_z;
} GstCameoLandmark;

GST_CAMEO_API GType gst_cameo_pose_meta_api_get_type(void);
#define GST_CAMEO_POSE_META_API_TYPE (gst_cameo_pose_meta_api_get_type())

/**
 * gst_buffer_get_cameo_pose_meta:
 * @buffer: a buffer
 *
 * Returns: (transfer none) (nullable): the list that was attached last, or %NULL if there is none
 */
GST_CAMEO_API GstCameoPoseMeta* gst_buffer_get_cameo_pose_meta(GstBuffer* buffer);

/**
 * gst_buffer_add_cameo_pose_meta:
 * @buffer: a writable buffer
 * @frame_width: the width of the frame in @buffer
 * @frame_height: its height
 *
 * Attaches an empty list, for poses that were computed from the frame in @buffer.
 *
 * Returns: (transfer none) (nullable): the list, or %NULL if an argument is not valid
 */
GST_CAMEO_API GstCameoPoseMeta* gst_buffer_add_cameo_pose_meta(GstBuffer* buffer, guint frame_width,
                                                               guint frame_height);

/**
 * gst_cameo_pose_meta_add_pose:
 * @meta: a list on a writable buffer
 * @id: the person's id
 * @score: the probability that a person is there
 * @landmarks: (array fixed-size=33): they are copied
 */
GST_CAMEO_API void gst_cameo_pose_meta_add_pose(GstCameoPoseMeta* meta, guint id, gfloat score,
                                                const GstCameoLandmark* landmarks);

/**
 * gst_cameo_pose_meta_get_n_poses:
 * @meta: a list
 *
 * Returns: how many people it holds
 */
GST_CAMEO_API guint gst_cameo_pose_meta_get_n_poses(const GstCameoPoseMeta* meta);

/**
 * gst_cameo_pose_meta_get_pose:
 * @meta: a list
 * @pose: from 0
 * @id: (out): stays with the person from frame to frame
 * @score: (out): the probability that a person is there
 *
 * Returns: whether there is such a person
 */
GST_CAMEO_API gboolean gst_cameo_pose_meta_get_pose(const GstCameoPoseMeta* meta, guint pose,
                                                    guint* id, gfloat* score);

/**
 * gst_cameo_pose_meta_get_landmark:
 * @meta: a list
 * @pose: from 0
 * @index: from 0 to 32
 * @landmark: (out caller-allocates): the landmark
 *
 * Returns: whether there is such a landmark
 */
GST_CAMEO_API gboolean gst_cameo_pose_meta_get_landmark(const GstCameoPoseMeta* meta, guint pose,
                                                        guint index, GstCameoLandmark* landmark);

/**
 * gst_cameo_pose_meta_get_source:
 * @meta: a list
 * @id: (out caller-allocates): the identity of the frame that the poses were computed from
 */
GST_CAMEO_API void gst_cameo_pose_meta_get_source(const GstCameoPoseMeta* meta,
                                                  GstCameoFrameId* id);

/* NOLINTEND(modernize-use-using) */

G_END_DECLS

#endif
