#include "elements/common/memory/frame_maker.h"

#include "elements/common/memory/buffers.h"
#include "kernels/ops/frames/commands.h"
#include "lib/frame_view.h"

namespace cameo {

FrameMaker::FrameMaker(Engine& engine, Ref<GstCaps> caps)
    : engine_(engine), caps_(std::move(caps)), info_(parse_caps(caps_.get())) {}

Ref<GstBuffer> FrameMaker::blank(GstBuffer* model) {
  if (!pool_ || gpu_ != engine_.gpu()) {
    gpu_ = engine_.gpu();
    pool_ = create_frame_pool(gpu_, caps_.get());
  }
  Ref<GstBuffer> buffer = acquire(pool_.get());
  copy_metadata(model, buffer.get(), info_.frame.size);
  return buffer;
}

Ref<GstBuffer> FrameMaker::copy(GstBuffer* buffer) {
  const Frame from = view_frame(buffer, info_, Access::read);
  Ref<GstBuffer> result = blank(buffer);
  copy_rows(from, view_frame(result.get(), info_, Access::write));
  // The pool would hand this buffer out again while the GPU still reads it, and the next copy would
  // wait. With the tag it discards the buffer, and its allocator recycles the bytes once they are
  // free.
  if (gpu_) GST_BUFFER_FLAG_SET(result.get(), GST_BUFFER_FLAG_TAG_MEMORY);
  return result;
}

Ref<GstBuffer> FrameMaker::repack(GstBuffer* buffer) {
  const Frame from = view_frame(buffer, info_, Access::read);
  Ref<GstBuffer> result = blank(buffer);
  engine_.backend().submit(CopyFrame{from, view_frame(result.get(), info_, Access::write)});
  return result;
}

}  // namespace cameo
