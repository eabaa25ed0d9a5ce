/* Frames and masks as VkBuffers, for applications that draw or compute with Vulkan. It is not part
 * of cameo.h, because it needs Vulkan's headers. */
#ifndef GST_CAMEO_VULKAN_H
#define GST_CAMEO_VULKAN_H

#include <gst/cameo/gstcameomaskmeta.h>
#include <gst/cameo/gstcameotensormeta.h>
#include <gst/video/video.h>
#include <vulkan/vulkan.h>

G_BEGIN_DECLS

/* NOLINTBEGIN(modernize-use-using): this header is C. */

/**
 * GstCameoVulkanView:
 *
 * Read-only access to a frame, mask or tensor on the GPU. It keeps the bytes from being reused, so
 * free it only after the commands that read them have completed.
 *
 * The work that makes the bytes has been submitted, but may still be running. On the view's own
 * queue, wait for it with the barrier of gst_cameo_vulkan_view_record_acquire(), which costs the
 * host nothing. Anywhere else, call gst_cameo_vulkan_view_wait() first.
 */
typedef struct GstCameoVulkanView GstCameoVulkanView;

/**
 * GstCameoVulkanDevice:
 *
 * The handles behind a view, which live at least as long as it does. To choose them, set a
 * GstVulkanDevice and a GstVulkanQueue as contexts on the pipeline.
 */
typedef struct {
  VkInstance instance;
  VkPhysicalDevice physical_device;
  VkDevice device;
  VkQueue queue;
  guint32 queue_family;
} GstCameoVulkanDevice;

/**
 * GstCameoVulkanPlane:
 * @buffer: usable as a storage buffer and as the source of a transfer
 * @offset: of the first row, in bytes; a frame's has no particular alignment, and a mask's is 0
 * @size: from @offset to the end of the last row
 * @stride: from one row to the next, in bytes
 * @width: of the whole frame or mask, in pixels, also for a plane of subsampled chroma
 * @height: likewise
 *
 * A frame has up to four planes, which hold the bytes of its video format. They start at the corner
 * of a #GstVideoCropMeta that has the caps' size. A mask is one plane of 32-bit floats.
 */
typedef struct {
  VkBuffer buffer;
  VkDeviceSize offset;
  VkDeviceSize size;
  guint32 stride;
  guint32 width;
  guint32 height;
} GstCameoVulkanPlane;

/**
 * gst_cameo_vulkan_view_new_for_frame:
 * @buffer: a buffer from one of Cameo's elements
 * @info: from the buffer's caps
 * @error: return location for the reason of a failure
 *
 * Returns: (transfer full) (nullable): the view, or %NULL if the frame is not on a GPU; it can
 * always be mapped with gst_video_frame_map()
 */
GST_CAMEO_API GstCameoVulkanView* gst_cameo_vulkan_view_new_for_frame(GstBuffer* buffer,
                                                                      const GstVideoInfo* info,
                                                                      GError** error);

/**
 * gst_cameo_vulkan_view_new_for_mask:
 * @meta: a mask
 * @error: return location for the reason of a failure
 *
 * Returns: (transfer full) (nullable): the view, or %NULL if the mask is not on a GPU; it can
 * always be mapped with gst_cameo_mask_meta_map()
 */
GST_CAMEO_API GstCameoVulkanView* gst_cameo_vulkan_view_new_for_mask(const GstCameoMaskMeta* meta,
                                                                     GError** error);

/**
 * gst_cameo_vulkan_view_new_for_tensor:
 * @meta: a tensor
 * @error: return location for the reason of a failure
 *
 * Its one plane is a single row of 32-bit floats.
 *
 * Returns: (transfer full) (nullable): the view, or %NULL if the tensor is not on a GPU; it can
 * always be mapped with gst_cameo_tensor_meta_map()
 */
GST_CAMEO_API GstCameoVulkanView* gst_cameo_vulkan_view_new_for_tensor(
    const GstCameoTensorMeta* meta, GError** error);

GST_CAMEO_API void gst_cameo_vulkan_view_free(GstCameoVulkanView* view);

GST_CAMEO_API void gst_cameo_vulkan_view_get_device(const GstCameoVulkanView* view,
                                                    GstCameoVulkanDevice* device);

/**
 * gst_cameo_vulkan_view_get_plane:
 * @view: a view
 * @index: from 0
 * @plane: (out caller-allocates): where the plane lies
 *
 * Returns: whether there is such a plane
 */
GST_CAMEO_API gboolean gst_cameo_vulkan_view_get_plane(const GstCameoVulkanView* view, guint index,
                                                       GstCameoVulkanPlane* plane);

/**
 * gst_cameo_vulkan_view_record_acquire:
 * @view: a view
 * @commands: a command buffer for the view's queue, outside a render pass
 * @stages: the stages that will read
 * @access: how they will read
 *
 * Records the barrier after which the bytes can be read.
 */
GST_CAMEO_API void gst_cameo_vulkan_view_record_acquire(const GstCameoVulkanView* view,
                                                        VkCommandBuffer commands,
                                                        VkPipelineStageFlags stages,
                                                        VkAccessFlags access);

/**
 * gst_cameo_vulkan_view_record_release:
 * @view: a view
 * @commands: the same command buffer, after the reads and outside a render pass
 *
 * Hands an imported DMA-BUF back to the device that filled it. For other memory it records nothing.
 */
GST_CAMEO_API void gst_cameo_vulkan_view_record_release(const GstCameoVulkanView* view,
                                                        VkCommandBuffer commands);

/**
 * gst_cameo_vulkan_view_wait:
 * @view: a view
 * @error: return location for the reason of a failure
 *
 * Blocks until the bytes are complete. It reads nothing back.
 *
 * Returns: %FALSE if the GPU failed
 */
GST_CAMEO_API gboolean gst_cameo_vulkan_view_wait(const GstCameoVulkanView* view, GError** error);

/**
 * gst_cameo_vulkan_view_lock_queue:
 * @view: a view
 *
 * The pipeline submits to the view's queue from its own threads. Hold this lock around each
 * vkQueueSubmit(), vkQueuePresentKHR() and wait for idleness, and call nothing else of Cameo's
 * under it. On a GstVulkanQueue it is gst_vulkan_queue_submit_lock().
 */
GST_CAMEO_API void gst_cameo_vulkan_view_lock_queue(const GstCameoVulkanView* view);
GST_CAMEO_API void gst_cameo_vulkan_view_unlock_queue(const GstCameoVulkanView* view);

/* NOLINTEND(modernize-use-using) */

G_END_DECLS

#endif
