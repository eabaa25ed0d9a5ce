// Moves frames between Cameo's buffers and the VkImages of other code, on the GPU.
#pragma once

#include <vulkan/vulkan.h>

#include <span>

#include "kernels/ops/backend.h"

namespace cameo::vulkan {

// One plane of a frame, with the texels that Format::texels() gives.
struct Image {
  VkImage image = VK_NULL_HANDLE;
  VkImageAspectFlags aspect = VK_IMAGE_ASPECT_COLOR_BIT;
  VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;  // Before the transfer.
  bool dma_buf = false;                            // Another device owns it before and after.
  VkOffset3D origin{};                             // The frame's first texel.
};

// Returns false for v210, and for packed YUV of odd width, whose last V would lie beyond the
// image's last texel.
inline bool image_can_hold(const FrameInfo& frame, int plane) {
  const Component texels = frame.format->texels(plane);
  return frame.format->packing != Packing::v210 &&
         texels.samples(frame.size).width * texels.step >=
             frame.format->layout(plane).row_bytes(frame.size);
}

// Every Vulkan back end has this type. Each call is one submission, which holds
// `owner` until it completes.
class ImageBackend : public Backend {
 public:
  // Leaves the images in TRANSFER_SRC_OPTIMAL, unless they are DMA-BUFs.
  virtual void read_images(std::span<const Image> from, const Frame& to,
                           std::shared_ptr<void> owner) = 0;
  // Leaves the images in TRANSFER_DST_OPTIMAL.
  virtual void write_images(const Frame& from, std::span<const Image> to,
                            std::shared_ptr<void> owner) = 0;
  // These are await_dma_buf() and signal_dma_buf().
  virtual void await(int dma_buf, Access access) = 0;
  virtual void signal(int dma_buf) = 0;
};

// These record the two transfers. A frame whose layout they cannot address passes through a copy.
void record_read(Recorder& recorder, std::span<const Image> from, const Frame& to);
void record_write(Recorder& recorder, const Frame& from, std::span<const Image> to);

}  // namespace cameo::vulkan
