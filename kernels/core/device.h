// A GPU as code that knows nothing of Vulkan sees it, and the counters of the work done on one.
#pragma once

#include <atomic>

#include "kernels/core/buffer.h"

namespace cameo {

// Totals that any thread may read. Buffers add to them, and may outlive their back end.
struct Counters {
  std::atomic<uint64_t> submits{0};
  std::atomic<uint64_t> dispatches{0};
  std::atomic<uint64_t> upload_bytes{0};    // Inputs that were copied to the GPU.
  std::atomic<uint64_t> readback_bytes{0};  // Working data, such as masks, that the host read.
};

// An open GPU. Its buffers pass between its back ends without a copy. Any thread may use it.
class Gpu : Pinned {
 public:
  virtual ~Gpu() = default;

  // Returns memory for frames, with any content.
  virtual BufferPtr allocate(size_t size) = 0;
  // Returns whether the host can work in such memory without a copy of its own.
  virtual bool has_cached_memory() const = 0;
};

}  // namespace cameo
