// A pool of DMA-BUFs that a GPU writes. Its memories recur, so downstream can cache their imports.
#pragma once

#include "elements/common/stream/caps.h"
#include "kernels/ops/backend.h"
#include "lib/ref.h"

namespace cameo {

class DmaBufPool {
 public:
  static bool is_possible_on(Gpu& gpu);

  // With `padded`, rows and planes are aligned as displays and encoders need them. Throws if the
  // GPU cannot export.
  DmaBufPool(const std::shared_ptr<Gpu>& gpu, const VideoInfo& info, bool padded);

  struct Target {
    Ref<GstBuffer> buffer;  // One linear DMA-BUF, with GstVideoMeta.
    Frame frame;            // The same bytes, for commands to write.
  };

  // Waits until other devices have finished reading the buffer's former frame.
  Target take();

 private:
  VideoInfo info_;
  Ref<GstBufferPool> pool_;
};

}  // namespace cameo
