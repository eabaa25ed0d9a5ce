// The GstMemory of a frame on a GPU. The plugin allocates it, and the library only looks inside.
#pragma once

#include <gst/gst.h>

#include <atomic>

#include "kernels/core/buffer.h"

namespace cameo {

struct GpuMemory : GstMemory {
  static constexpr const char* kType = "CameoGpuMemory";

  BufferPtr buffer;
  std::shared_ptr<void> owner;
  bool lends = false;  // See create_gpu_allocator().
  std::atomic<bool> lent{false};
  std::atomic<int> write_maps{0};
};

// Returns the buffer in which the memory's `offset` counts, or null for any other kind of memory.
inline BufferPtr gpu_buffer_of(GstMemory* memory) {
  if (!gst_memory_is_type(memory, GpuMemory::kType)) return nullptr;
  return static_cast<GpuMemory*>(memory)->buffer;
}

}  // namespace cameo
