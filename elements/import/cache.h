// Remembers imports on the GstMemory that they were made from, so that they die with it.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <memory>

#include "kernels/gpu/external.h"

namespace cameo {

// Tells apart the imports that one memory may have.
struct ImportKey {
  enum class Way { dma_buf, image, host };

  Way way;
  const void* address = nullptr;
  size_t size = 0;
  vulkan::ImagePlane plane;

  bool operator==(const ImportKey&) const = default;
};

// Calls `import` only for a new key or device. A refusal is remembered too, and thrown again.
std::shared_ptr<void> cached_import(GstMemory* memory, const std::shared_ptr<Gpu>& gpu,
                                    const ImportKey& key,
                                    const std::function<std::shared_ptr<void>()>& import);

}  // namespace cameo
