// GstMemory on a GPU. Mapping it waits for the work that is still to touch it, so any stock element
// can follow any of Cameo's.
#pragma once

#include <gst/gst.h>

#include "elements/support/ref.h"
#include "kernels/core/backend.h"

namespace cameo {

Ref<GstAllocator> create_gpu_allocator(std::shared_ptr<Gpu> gpu);

// Makes memory of `size` bytes, from `offset` in a GPU's buffer. It holds `owner` while it lives.
Ref<GstMemory> wrap_gpu_buffer(BufferPtr buffer, size_t offset, size_t size, GstMemoryFlags flags,
                               std::shared_ptr<void> owner = nullptr);

// The buffer in which the memory's `offset` counts, or null for any other kind of memory.
BufferPtr gpu_buffer_of(GstMemory* memory);

}  // namespace cameo
