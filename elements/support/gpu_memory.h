// GstMemory on a GPU. Mapping it waits for the work that is still to touch it, so any stock element
// can follow any of Cameo's.
#pragma once

#include <gst/gst.h>

#include <atomic>

#include "elements/support/ref.h"
#include "kernels/core/backend.h"

namespace cameo {

struct GpuMemory : GstMemory {
  static constexpr const char* kType = "CameoGpuMemory";

  BufferPtr buffer;
  std::shared_ptr<void> owner;
  bool lends = false;  // See create_gpu_allocator().
  std::atomic<bool> lent{false};
  std::atomic<int> write_maps{0};
};

// A decoder such as avdec_h264 keeps a finished frame mapped for writing while later frames refer
// to it, and GStreamer then copies that memory to push it. With `for_decoder`, such a copy is a
// read-only view of the same bytes, and the original is marked as lent: it must not be filled
// again.
Ref<GstAllocator> create_gpu_allocator(std::shared_ptr<Gpu> gpu, bool for_decoder);
bool is_lent(GstBuffer* buffer);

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
