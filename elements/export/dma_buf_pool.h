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

  // Returns a copy of the frame, as one linear DMA-BUF with GstVideoMeta. It is finished, unless it
  // may be `fenced` and has got a fence.
  Ref<GstBuffer> copy(Backend& backend, const Frame& frame, bool fenced);

 private:
  VideoInfo info_;
  Ref<GstBufferPool> pool_;
};

}  // namespace cameo
