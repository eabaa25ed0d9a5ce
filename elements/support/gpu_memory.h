// GstMemory on a GPU. Mapping it waits for the work that is still to touch it, so any stock element
// can follow any of Cameo's.
#pragma once

#include <gst/gst.h>

#include "elements/support/ref.h"
#include "kernels/core/backend.h"

namespace cameo {

struct GpuMemory : GstMemory {
  static constexpr const char* kType = "CameoGpuMemory";

  BufferPtr buffer;
  std::shared_ptr<void> owner;
};

Ref<GstAllocator> create_gpu_allocator(std::shared_ptr<Gpu> gpu);

// Makes read-only memory of `size` bytes, from `offset` in a GPU's buffer. It holds `owner` while
// it lives.
Ref<GstMemory> wrap_gpu_buffer(BufferPtr buffer, size_t offset, size_t size,
                               std::shared_ptr<void> owner);

// The buffer in which the memory's `offset` counts, or null for any other kind of memory.
inline BufferPtr gpu_buffer_of(GstMemory* memory) {
  if (!gst_memory_is_type(memory, GpuMemory::kType)) return nullptr;
  return static_cast<GpuMemory*>(memory)->buffer;
}

}  // namespace cameo
