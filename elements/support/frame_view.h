// A GstBuffer as the kernels' Frame.
#pragma once

#include "elements/support/caps.h"
#include "elements/support/ref.h"
#include "kernels/core/error.h"

namespace cameo {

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

// Where the planes lie, counted from the start of the GstBuffer, without touching the memory.
// Throws if the buffer is smaller than its caps or its GstVideoMeta say, or a file than its memory
// says.
Frame layout_of(GstBuffer* buffer, const VideoInfo& info);

// Whether an element that ignores GstVideoMeta would read the buffer rightly.
bool has_default_layout(GstBuffer* buffer, const VideoInfo& info);

// The pixels of a buffer, checked as by layout_of(). Memory on a GPU stays there, and any other
// stays mapped while the result lives.
Frame view_frame(GstBuffer* buffer, const VideoInfo& info, Access access);

}  // namespace cameo
