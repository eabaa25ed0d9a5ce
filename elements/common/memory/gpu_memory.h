// GstMemory on a GPU. Mapping it waits for the work that is still to touch it, so any stock element
// can follow any of Cameo's.
#pragma once

#include "kernels/core/device.h"
#include "lib/gpu_memory.h"
#include "lib/ref.h"

namespace cameo {

// A decoder such as avdec_h264 keeps a finished frame mapped for writing while later frames
// refer to it, and GStreamer then copies that memory to push it. With `for_decoder`, such a copy is
// a read-only view of the same bytes, and the original is marked as lent: it must not be filled
// again.
Ref<GstAllocator> create_gpu_allocator(std::shared_ptr<Gpu> gpu, bool for_decoder);
bool is_lent(GstBuffer* buffer);

// Makes read-only memory of `size` bytes, from `offset` in a GPU's buffer. It holds `owner` while
// it lives.
Ref<GstMemory> wrap_gpu_buffer(BufferPtr buffer, size_t offset, size_t size,
                               std::shared_ptr<void> owner);

}  // namespace cameo
