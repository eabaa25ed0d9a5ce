#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/gpu/recorder.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/ops/frames/vulkan/images.h"

namespace cameo::vulkan {
namespace {

// A multiple of a word and of every texel's size.
constexpr int kAlignment = 12;

// Vulkan counts a buffer's rows in texels.
bool suits_images(const Frame& frame) {
  for (int index = 0; index < frame.format->plane_count(); ++index) {
    const int texel = frame.format->texels(index).step;
    const Plane& plane = frame.planes[index];
    if (plane.stride % texel != 0 || plane.offset % texel != 0 || plane.offset % 4 != 0 ||
        plane.stride % 4 != 0)
      return false;
  }
  return true;
}

// Changes the layout of each image, once even if it has several planes. `entering` is the way into
// the transfer; only a DMA-BUF takes the way back.
void transition(Recorder& recorder, std::span<const Image> images, VkImageLayout layout,
                bool entering) {
  const Device& device = recorder.device();
  for (size_t index = 0; index < images.size(); ++index) {
    const Image& image = images[index];
    if ((index > 0 && image.image == images[0].image) || (!entering && !image.dma_buf)) continue;
    VkImageMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
        .oldLayout = image.layout,
        .newLayout = layout,
        .srcQueueFamilyIndex = image.dma_buf ? device.foreign_family() : VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = image.dma_buf ? device.connection().family : VK_QUEUE_FAMILY_IGNORED,
        .image = image.image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    if (!entering) {
      std::swap(barrier.oldLayout, barrier.newLayout);
      std::swap(barrier.srcQueueFamilyIndex, barrier.dstQueueFamilyIndex);
    }
    vkCmdPipelineBarrier(recorder.get(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0, nullptr, 1, &barrier);
  }
}

// `access` is what happens to the frame.
void transfer(Recorder& recorder, std::span<const Image> images, const Frame& frame,
              Access access) {
  require(static_cast<int>(images.size()) == frame.format->plane_count(), "planes lack images");
  const VkImageLayout layout = access == Access::write ? VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL
                                                       : VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  transition(recorder, images, layout, true);
  for (int index = 0; index < frame.format->plane_count(); ++index) {
    const Plane& plane = frame.planes[index];
    const Component texels = frame.format->texels(index);
    const Size extent = texels.samples(frame.size);
    VkBuffer buffer =
        recorder.access({plane.buffer, plane.offset, frame.plane_bytes(index)}, access);
    VkBufferImageCopy region{.bufferOffset = plane.offset,
                             .bufferRowLength = static_cast<uint32_t>(plane.stride / texels.step),
                             .imageSubresource = {images[index].aspect, 0, 0, 1},
                             .imageOffset = images[index].origin,
                             .imageExtent = {static_cast<uint32_t>(extent.width),
                                             static_cast<uint32_t>(extent.height), 1}};
    if (access == Access::write) {
      vkCmdCopyImageToBuffer(recorder.get(), images[index].image, layout, buffer, 1, &region);
      if (frame.rows(index) == extent.height) continue;
      // The image lacks the bottom field's last row of chroma, which repeats the one above it.
      region.bufferOffset += static_cast<size_t>(plane.stride) * extent.height;
      region.imageOffset.y += std::max(extent.height - 2, 0);
      region.imageExtent.height = 1;
      vkCmdCopyImageToBuffer(recorder.get(), images[index].image, layout, buffer, 1, &region);
    } else {
      vkCmdCopyBufferToImage(recorder.get(), buffer, images[index].image, layout, 1, &region);
    }
  }
  transition(recorder, images, layout, false);
}

}  // namespace

void record_read(Recorder& recorder, std::span<const Image> from, const Frame& to) {
  const bool direct = suits_images(to);
  const Frame target = direct ? to : recorder.scratch().take_frame(to, kAlignment);
  transfer(recorder, from, target, Access::write);
  if (!direct) record(recorder, CopyFrame{target, to});
}

void record_write(Recorder& recorder, const Frame& from, std::span<const Image> to) {
  const bool direct = suits_images(from);
  const Frame source = direct ? from : recorder.scratch().take_frame(from, kAlignment);
  if (!direct) record(recorder, CopyFrame{from, source});
  transfer(recorder, to, source, Access::read);
}

}  // namespace cameo::vulkan
