// Between GstBuffers and the kernels' frames.
#pragma once

#include "elements/support/caps.h"
#include "elements/support/ref.h"

namespace cameo {

// The pixels of a buffer. Memory on a GPU stays there, and any other stays mapped while the result
// lives. Throws if the buffer is smaller than its caps or its GstVideoMeta say.
Frame view_frame(GstBuffer* buffer, const VideoInfo& info, Access access);

// Copies flags, timestamps, and the metadata that does not describe memory.
void copy_metadata(GstBuffer* from, GstBuffer* to);

// A buffer that can take metadata, with the same pixels as one that cannot. gst_buffer_copy() would
// copy them if a decoder still has them mapped, and would make their pool discard them.
Ref<GstBuffer> share_frame(GstBuffer* buffer);

}  // namespace cameo
