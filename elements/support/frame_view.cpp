#include "elements/support/frame_view.h"

#include <gst/allocators/gstfdmemory.h>

#include "elements/support/gpu_memory.h"
#include "kernels/core/descriptor.h"

namespace cameo {
namespace {

// Reading a mapping beyond the end of its file kills the process.
void check_file(GstMemory* memory) {
  const size_t size = gst_is_fd_memory(memory) ? size_of_file(gst_fd_memory_get_fd(memory)) : 0;
  if (size != 0 && size < memory->offset + memory->size) {
    throw Error(Fault::frame, "A frame's memory claims ", memory->offset + memory->size,
                " bytes, but its file descriptor is too small and holds ", size,
                ". Correct the element that made the buffer.");
  }
}

// Where a memory's bytes start.
Plane open_memory(Ref<GstMemory> memory, Access access) {
  if (BufferPtr buffer = memory ? gpu_buffer_of(memory.get()) : nullptr) {
    return {std::move(buffer), memory->offset};
  }
  const auto mapping = std::make_shared<Mapping>(std::move(memory), access);
  return {borrow_host(mapping->info.data, mapping->info.size, mapping)};
}

void read_interlace(GstBuffer* buffer, const GstVideoInfo& info, FrameInfo& frame) {
  if (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED && info.height > 1) {
    frame.interlaced = GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  }
  if (!frame.interlaced) return;
  const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&info);
  const bool top_first = order == GST_VIDEO_FIELD_ORDER_UNKNOWN
                             ? GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF)
                             : order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  frame.first_field = top_first ? 0 : 1;
}

}  // namespace

Frame layout_of(GstBuffer* buffer, const VideoInfo& info) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  const Size size = info.frame.size;
  if (meta != nullptr && (meta->format != GST_VIDEO_INFO_FORMAT(&info.gst) ||
                          meta->width < static_cast<guint>(size.width) ||
                          meta->height < static_cast<guint>(size.height))) {
    throw Error(Fault::frame, "A buffer's video meta says ", meta->width, "x", meta->height, " ",
                gst_video_format_to_string(meta->format), ", but its caps say ", size.width, "x",
                size.height, " ", info.frame.format->name,
                ". Correct the element that made the buffer.");
  }
  Frame frame{info.frame, {}};
  read_interlace(buffer, info.gst, frame);
  const BufferPtr extent = borrow_host(nullptr, gst_buffer_get_size(buffer));
  for (int i = 0; i < frame.format->plane_count(); ++i) {
    frame.planes[i] = {extent, meta != nullptr ? meta->offset[i] : info.gst.offset[i],
                       meta != nullptr ? meta->stride[i] : info.gst.stride[i]};
  }
  frame.check();
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i)
    check_file(gst_buffer_peek_memory(buffer, i));
  return frame;
}

bool has_default_layout(GstBuffer* buffer, const VideoInfo& info) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  if (meta == nullptr) return true;
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(&info.gst); ++i) {
    if (meta->offset[i] != info.gst.offset[i] || meta->stride[i] != info.gst.stride[i])
      return false;
  }
  return gst_buffer_get_size(buffer) == info.gst.size;
}

Frame view_frame(GstBuffer* buffer, const VideoInfo& info, Access access) {
  Frame frame = layout_of(buffer, info);
  std::pair<guint, guint> opened_range{0, 0};
  Plane opened;
  for (int i = 0; i < frame.format->plane_count(); ++i) {
    Plane& plane = frame.planes[i];
    std::pair<guint, guint> range;  // The first memory of the plane, and how many it spans.
    gsize skip = 0;
    require(gst_buffer_find_memory(buffer, plane.offset, frame.plane_bytes(i), &range.first,
                                   &range.second, &skip),
            "a checked plane is not in its buffer");
    require(access == Access::read || range.second == 1, "an output plane is split");
    if (range != opened_range) {
      // Several memories are merged into a copy.
      opened = open_memory(
          own(gst_buffer_get_memory_range(buffer, range.first, static_cast<gint>(range.second))),
          access);
      opened_range = range;
    }
    plane = {opened.buffer, opened.offset + skip, plane.stride};
  }
  return frame;
}

}  // namespace cameo
