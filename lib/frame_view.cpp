#include "lib/frame_view.h"

#include <gst/allocators/gstfdmemory.h>

#include "kernels/core/buffer_pool.h"
#include "kernels/core/descriptor.h"
#include "lib/gpu_memory.h"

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

// Under DMA_DRM caps, a video meta may have that format too, which says nothing of its pixels.
bool has_format(const GstVideoMeta& meta, const VideoInfo& info) {
  if (meta.format == GST_VIDEO_INFO_FORMAT(&info.gst)) return true;
  return g_strcmp0(gst_video_format_to_string(meta.format), "DMA_DRM") == 0 &&
         meta.n_planes == GST_VIDEO_INFO_N_PLANES(&info.gst);
}

// Where a memory's bytes start.
Plane open_memory(Ref<GstMemory> memory, Access access) {
  if (BufferPtr buffer = memory ? gpu_buffer_of(memory.get()) : nullptr) {
    return {std::move(buffer), memory->offset};
  }
  const auto mapping = std::make_shared<Mapping>(std::move(memory), access);
  return {borrow_host(mapping->info.data, mapping->info.size, mapping, access)};
}

void read_interlace(GstBuffer* buffer, const GstVideoInfo& info, FrameInfo& frame) {
  frame.interlaced =
      info.height > 1 && (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
                          (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED &&
                           GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)));
  if (!frame.interlaced) return;
  const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&info);
  const bool top_first = order == GST_VIDEO_FIELD_ORDER_UNKNOWN
                             ? GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF)
                             : order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  frame.first_field = top_first ? 0 : 1;
}

// Makes the layout's stored frame as large as the video meta says, and finds the viewport in it.
void read_crop(GstBuffer* buffer, Layout& layout) {
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
  if (crop == nullptr) return;
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  const Size size = layout.viewport.size;
  const bool applies = is_cropped(buffer, size);
  const uint64_t width = applies && meta != nullptr ? meta->width : size.width;
  const uint64_t height = applies && meta != nullptr ? meta->height : size.height;
  if (uint64_t{crop->x} + crop->width > width || uint64_t{crop->y} + crop->height > height) {
    throw Error(Fault::frame, "A buffer's crop meta asks for ", crop->width, "x", crop->height,
                " at ", crop->x, ",", crop->y, ", but its ",
                applies && meta != nullptr ? "video meta says " : "caps say ", width, "x", height,
                ". Correct the element that made the buffer.");
  }
  if (!applies) return;
  if (width > kMaxSide || height > kMaxSide) {
    throw Error(Fault::frame, "A frame is cropped from ", width, "x", height,
                ", which is above 8192x8192. Put videoconvert before this element.");
  }
  layout.stored.size = {static_cast<int>(width), static_cast<int>(height)};
  layout.viewport = {static_cast<int>(crop->x), static_cast<int>(crop->y), size};
}

// Whether the plane has the further row of chroma that some interlaced frames need. GStreamer's own
// layouts have it, but a video meta may leave no room.
bool has_room_for_fields(const Layout& layout, int index) {
  const Frame& frame = layout.stored;
  const size_t sure = frame.planes[index].offset + layout.plane_bytes(index);
  const size_t needed = frame.planes[index].offset + frame.plane_bytes(index);
  for (int other = 0; other < frame.format->plane_count(); ++other) {
    if (frame.planes[other].offset >= sure && frame.planes[other].offset < needed) return false;
  }
  return needed <= frame.planes[index].buffer->size();
}

// The stored frame in its memory.
Frame open_planes(GstBuffer* buffer, const Layout& layout, bool direct, Access access) {
  Frame frame = layout.stored;
  std::pair<guint, guint> opened_range{0, 0};
  Plane opened;
  for (int i = 0; i < frame.format->plane_count(); ++i) {
    Plane& plane = frame.planes[i];
    std::pair<guint, guint> range;  // The first memory of the plane, and how many it spans.
    gsize skip = 0;
    const size_t bytes = direct ? frame.plane_bytes(i) : layout.plane_bytes(i);
    require(gst_buffer_find_memory(buffer, plane.offset, bytes, &range.first, &range.second, &skip),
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

}  // namespace

bool is_cropped(GstBuffer* buffer, Size caps_size) {
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
  return crop != nullptr && crop->width == static_cast<guint>(caps_size.width) &&
         crop->height == static_cast<guint>(caps_size.height);
}

FrameInfo Layout::shown() const {
  FrameInfo info = stored;
  info.size = viewport.size;
  if (info.interlaced) info.first_field = (info.first_field + viewport.y) % 2;
  return info;
}

size_t Layout::plane_bytes(int index) const {
  const PlaneLayout rows = stored.format->layout(index);
  return static_cast<size_t>(stored.planes[index].stride) * (rows.rows(stored.size) - 1) +
         rows.row_bytes(stored.size);
}

bool Layout::is_direct() const {
  for (int index = 0; index < stored.format->plane_count(); ++index) {
    if (!has_room_for_fields(*this, index)) return false;
  }
  return stored.is_aligned() && viewport.is_direct(stored);
}

Layout layout_of(GstBuffer* buffer, const VideoInfo& info) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  const Size size = info.frame.size;
  if (meta != nullptr &&
      (!has_format(*meta, info) || meta->width < static_cast<guint>(size.width) ||
       meta->height < static_cast<guint>(size.height))) {
    throw Error(Fault::frame, "A buffer's video meta says ", meta->width, "x", meta->height, " ",
                gst_video_format_to_string(meta->format), ", but its caps say ", size.width, "x",
                size.height, " ", info.frame.format->name,
                ". Correct the element that made the buffer.");
  }
  Layout layout{{info.frame, {}}, {0, 0, size}};
  Frame& frame = layout.stored;
  read_crop(buffer, layout);
  const BufferPtr extent = borrow_host(nullptr, gst_buffer_get_size(buffer));
  for (int i = 0; i < frame.format->plane_count(); ++i) {
    frame.planes[i] = {extent, meta != nullptr ? meta->offset[i] : info.gst.offset[i],
                       meta != nullptr ? meta->stride[i] : info.gst.stride[i]};
  }
  frame.interlaced = false;
  frame.check_bounds();
  read_interlace(buffer, info.gst, frame);
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i)
    check_file(gst_buffer_peek_memory(buffer, i));
  return layout;
}

bool has_default_layout(GstBuffer* buffer, const VideoInfo& info) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  if (meta == nullptr) return true;
  if (const auto* crop = gst_buffer_get_video_crop_meta(buffer);
      is_cropped(buffer, info.frame.size) && (crop->x != 0 || crop->y != 0))
    return false;
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(&info.gst); ++i) {
    if (meta->offset[i] != info.gst.offset[i] || meta->stride[i] != info.gst.stride[i])
      return false;
  }
  return gst_buffer_get_size(buffer) == info.gst.size;
}

std::optional<Frame> view_in_place(GstBuffer* buffer, const VideoInfo& info, Access access) {
  const Layout layout = layout_of(buffer, info);
  if (!layout.is_direct()) return std::nullopt;
  const Frame stored = open_planes(buffer, layout, true, access);
  // A memory may itself start at an odd byte of a GPU's buffer.
  if (!stored.is_aligned()) return std::nullopt;
  return Frame{layout.shown(), layout.viewport.view(stored).planes};
}

Frame view_frame(GstBuffer* buffer, const VideoInfo& info, Access access) {
  if (auto frame = view_in_place(buffer, info, access)) return *std::move(frame);
  if (access == Access::write) {
    throw Error(
        Fault::frame,
        "An output buffer has misaligned or overlapping planes, or a crop. Correct the pool "
        "of the next element, or put videoconvert before that.");
  }
  const Layout layout = layout_of(buffer, info);
  thread_local BufferPool copies(allocate_host);
  Frame copy = copies.take_frame(layout.shown(), sizeof(uint32_t));
  layout.viewport.copy(open_planes(buffer, layout, false, access), copy);
  return copy;
}

}  // namespace cameo
