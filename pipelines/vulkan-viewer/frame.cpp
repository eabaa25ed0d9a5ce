#include "frame.h"

#include <stdexcept>

Frame::Frame(GstSample* sample) {
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  GstVideoInfo info;
  const GstCameoMaskMeta* meta = gst_buffer_get_cameo_mask_meta(buffer, 0);
  if (meta == nullptr || !gst_video_info_from_caps(&info, gst_sample_get_caps(sample))) {
    throw std::runtime_error("The buffer is not a video frame with a mask");
  }

  g_autoptr(GError) error = nullptr;
  picture_view_.reset(gst_cameo_vulkan_view_new_for_frame(buffer, &info, &error));
  if (!picture_view_) throw std::runtime_error(error->message);
  mask_view_.reset(gst_cameo_vulkan_view_new_for_mask(meta, &error));
  if (!mask_view_) throw std::runtime_error(error->message);

  gst_cameo_vulkan_view_get_device(picture_view_.get(), &gpu);
  gst_cameo_vulkan_view_get_plane(picture_view_.get(), 0, &picture);
  gst_cameo_vulkan_view_get_plane(mask_view_.get(), 0, &mask);
  gst_cameo_mask_meta_get_transform(meta, &mask_to_picture);
  aspect = static_cast<float>(info.width) / info.height * info.par_n / info.par_d;
}

void Frame::record_acquire(VkCommandBuffer commands) const {
  for (const auto* view : {picture_view_.get(), mask_view_.get()}) {
    gst_cameo_vulkan_view_record_acquire(view, commands, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
                                         VK_ACCESS_SHADER_READ_BIT);
  }
}

void Frame::record_release(VkCommandBuffer commands) const {
  for (const auto* view : {picture_view_.get(), mask_view_.get()}) {
    gst_cameo_vulkan_view_record_release(view, commands);
  }
}
