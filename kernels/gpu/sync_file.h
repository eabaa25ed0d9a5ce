// Orders Cameo's work with that of other devices, by the fences of their DMA-BUFs.
#pragma once

#include "kernels/gpu/stream.h"

namespace cameo::vulkan {

// Makes all later work on the device wait until a DMA-BUF is ready for that access. Where the
// kernel or the driver has no sync files, the caller waits instead.
void await_dma_buf(Device& device, Stream& stream, int fd, Access access);

// Makes the DMA-BUF's readers wait for all work so far. Without sync files, the caller waits for
// that.
void signal_dma_buf(Device& device, Stream& stream, int fd);

}  // namespace cameo::vulkan
