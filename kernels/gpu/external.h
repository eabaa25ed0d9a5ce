// Memory that is shared with the host's own allocations and with other devices.
#pragma once

#include <stdexcept>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/core/geometry.h"
#include "kernels/gpu/buffer.h"

namespace cameo::vulkan {

// Why some memory cannot be imported, as a clause. The caller may still copy it.
class ImportRefused : public std::runtime_error {
 public:
  template <class... Parts>
  explicit ImportRefused(const Parts&... parts) : std::runtime_error(text(parts...)) {}
};

// Each import is for reading, and throws ImportRefused if it is not possible. A descriptor stays
// the caller's. Call DeviceBuffer::renew() for each new frame in the memory.

// `data` starts on a page, and stays valid while the buffer lives.
std::shared_ptr<DeviceBuffer> import_host(Device& device, const uint8_t* data, size_t size);
// Imports the first bytes of a memfd or any other file, through a mapping of its own.
std::shared_ptr<DeviceBuffer> import_file(Device& device, int fd, size_t size);
// Imports the first bytes of a DMA-BUF with the linear layout.
std::shared_ptr<DeviceBuffer> import_dma_buf(Device& device, int fd, size_t size);

// One plane of a DMA-BUF with any layout.
struct ImagePlane {
  uint64_t modifier = 0;
  int texel_bytes = 0;
  Size extent;
  size_t offset = 0;
  int stride = 0;

  bool operator==(const ImagePlane&) const = default;
};

class ImportedImage {
 public:
  ImportedImage(Device& device, int fd, const ImagePlane& plane);

  VkImage get() const { return image_.get(); }

 private:
  std::shared_ptr<Device> device_;
  Memory memory_;
  Handle<VkImage, vkDestroyImage> image_;
};

// Returns the layouts that ImportedImage takes for texels of this size.
std::vector<uint64_t> importable_modifiers(const Device& device, int texel_bytes);

bool can_export_dma_buf(const Device& device);
// Throws an Error if it cannot.
void require_dma_buf_export(const Device& device);

struct ExportedDmaBuf {
  BufferPtr buffer;  // For commands to write.
  int fd;            // The caller's to close.
};

ExportedDmaBuf export_dma_buf(Device& device, size_t size);

}  // namespace cameo::vulkan
