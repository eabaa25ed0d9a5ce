#include "elements/support/buffers.h"

#include "elements/support/gpu_memory.h"
#include "kernels/core/error.h"

namespace cameo {
namespace {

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

// Where a memory's bytes start.
Plane open_memory(Ref<GstMemory> memory, Access access) {
  if (BufferPtr buffer = memory ? gpu_buffer_of(memory.get()) : nullptr) {
    return {std::move(buffer), memory->offset};
  }
  const auto mapping = std::make_shared<Mapping>(std::move(memory), access);
  return {borrow_host(mapping->info.data, mapping->info.size, mapping)};
}

// Offsets count from the start of the GstBuffer, and the planes have no memory yet.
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
  const BufferPtr extent = borrow_host(nullptr, gst_buffer_get_size(buffer));
  for (int i = 0; i < frame.format->plane_count(); ++i) {
    frame.planes[i] = {extent, meta != nullptr ? meta->offset[i] : info.gst.offset[i],
                       meta != nullptr ? meta->stride[i] : info.gst.stride[i]};
  }
  frame.check();
  return frame;
}

void copy_meta(GstMeta* meta, GstBuffer* from, GstBuffer* to) {
  if (meta->info->transform_func == nullptr) return;
  GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
  meta->info->transform_func(to, meta, from, _gst_meta_transform_copy, &whole);
}

// Read-only memory with the same bytes, which holds `owner`. Null for a kind of memory that
// downstream may want to recognise, such as a DMA-BUF.
Ref<GstMemory> alias_memory(GstMemory* memory, const std::shared_ptr<GstBuffer>& owner) {
  if (BufferPtr buffer = gpu_buffer_of(memory)) {
    return wrap_gpu_buffer(std::move(buffer), memory->offset, memory->size,
                           GST_MEMORY_FLAG_READONLY, owner);
  }
  if (!gst_memory_is_type(memory, GST_ALLOCATOR_SYSMEM) || memory->size == 0) return nullptr;
  struct Alias {
    std::shared_ptr<GstBuffer> owner;  // Released last, when the pool can have all of it back.
    Mapping mapping;
  };
  auto* alias = new Alias{owner, {own(gst_memory_ref(memory)), Access::read}};
  const GstMapInfo& info = alias->mapping.info;
  return own(gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, info.data, info.size, 0, info.size,
                                    alias,
                                    [](gpointer data) { delete static_cast<Alias*>(data); }));
}

}  // namespace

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

void copy_metadata(GstBuffer* from, GstBuffer* to) {
  gst_buffer_copy_into(
      to, from, static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS),
      0, static_cast<gsize>(-1));
  static const GQuark kReference = g_quark_from_static_string(GST_META_TAG_MEMORY_REFERENCE_STR);
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(from, &state)) {
    if (!gst_meta_api_type_has_tag(meta->info->api, _gst_meta_tag_memory) &&
        !gst_meta_api_type_has_tag(meta->info->api, kReference)) {
      copy_meta(meta, from, to);
    }
  }
}

Ref<GstBuffer> share_frame(GstBuffer* buffer) {
  const std::shared_ptr<GstBuffer> owner(gst_buffer_ref(buffer), Unref());
  auto shared = own(gst_buffer_new());
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
    Ref<GstMemory> alias = alias_memory(gst_buffer_peek_memory(buffer, i), owner);
    if (!alias) return own(gst_buffer_copy(buffer));
    gst_buffer_append_memory(shared.get(), alias.release());
  }
  copy_metadata(buffer, shared.get());
  if (GstVideoMeta* meta = gst_buffer_get_video_meta(buffer)) {
    copy_meta(&meta->meta, buffer, shared.get());
  }
  return shared;
}

}  // namespace cameo
