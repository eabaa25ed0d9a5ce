// Makes new frames for an element that usually passes its input's memory on.
#pragma once

#include "elements/common/memory/pools.h"
#include "elements/common/shell/engine.h"
#include "elements/common/stream/caps.h"
#include "lib/ref.h"

namespace cameo {

// The frames have the default layout, and lie on the engine's GPU or else in system memory.
class FrameMaker {
 public:
  // `caps` are plain and fixed.
  FrameMaker(Engine& engine, Ref<GstCaps> caps);

  const VideoInfo& info() const { return info_; }

  // Returns a frame with the metadata of `model`, and any pixels.
  Ref<GstBuffer> blank(GstBuffer* model);
  // Copies the frame on the CPU.
  Ref<GstBuffer> copy(GstBuffer* buffer);
  // Copies the frame on the engine's back end.
  Ref<GstBuffer> repack(GstBuffer* buffer);

 private:
  Engine& engine_;
  Ref<GstCaps> caps_;
  VideoInfo info_;
  std::shared_ptr<Gpu> gpu_;  // That of the pool.
  Ref<GstBufferPool> pool_;
};

}  // namespace cameo
