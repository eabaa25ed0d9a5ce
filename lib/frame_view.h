// Views a GstBuffer as the kernels' Frame.
#pragma once

#include <gst/video/video.h>

#include "kernels/core/error.h"
#include "kernels/core/viewport.h"
#include "lib/ref.h"

namespace cameo {

// A stream's frames, and their layout in a buffer that has no GstVideoMeta.
struct VideoInfo {
  FrameInfo frame;
  GstVideoInfo gst;
};

struct Mapping : Pinned {
  Mapping(Ref<GstMemory> mapped, Access access) : memory(std::move(mapped)) {
    if (!memory || !gst_memory_map(memory.get(), &info,
                                   access == Access::write ? GST_MAP_WRITE : GST_MAP_READ)) {
      throw Error(Fault::frame,
                  "A frame's memory cannot be mapped. Put an element that downloads it, such as "
                  "gldownload, before this one.");
    }
  }
  ~Mapping() { gst_memory_unmap(memory.get(), &info); }

  Ref<GstMemory> memory;
  GstMapInfo info{};
};

// Whether a GstVideoCropMeta picks the caps' picture out of a larger one. Where the caps describe
// the larger one instead, all of it is the picture, and the meta is a note for downstream.
bool is_cropped(GstBuffer* buffer, Size caps_size);

// A buffer's frame, before any crop. Its planes count from the start of the GstBuffer.
struct Layout {
  Frame stored;
  Viewport viewport;

  // Returns the caps' frame.
  FrameInfo shown() const;
  // Returns the bytes of a plane that are sure to be there.
  size_t plane_bytes(int index) const;
  // Returns whether kernels can reach the shown frame where it lies.
  bool is_direct() const;
};

// Reads the layout, and not the memory. Throws if the buffer is smaller than its caps or metas say,
// or a file than its memory says.
Layout layout_of(GstBuffer* buffer, const VideoInfo& info);

// Whether an element that ignores GstVideoMeta and GstVideoCropMeta would read the buffer rightly.
bool has_default_layout(GstBuffer* buffer, const VideoInfo& info);

// The pixels of a buffer, checked as by layout_of(), and cropped. Memory on a GPU stays there, and
// any other stays mapped while the result lives. It is empty if kernels cannot reach them there.
std::optional<Frame> view_in_place(GstBuffer* buffer, const VideoInfo& info, Access access);
// Does the same, but pixels that kernels cannot reach are read through a copy on the host.
Frame view_frame(GstBuffer* buffer, const VideoInfo& info, Access access);

}  // namespace cameo
