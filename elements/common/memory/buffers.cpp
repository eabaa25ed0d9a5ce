#include "elements/common/memory/buffers.h"

#include "elements/common/memory/gpu_memory.h"
#include "lib/frame_view.h"

namespace cameo {
namespace {

void copy_meta(GstMeta* meta, GstBuffer* from, GstBuffer* to) {
  if (meta->info->transform_func == nullptr) return;
  GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
  meta->info->transform_func(to, meta, from, _gst_meta_transform_copy, &whole);
}

void copy_crop(GstBuffer* from, GstBuffer* to) {
  if (GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(from))
    copy_meta(&crop->meta, from, to);
}

// Null for a kind of memory that downstream may want to recognise, such as a DMA-BUF.
Ref<GstMemory> alias_in_kind(GstMemory* memory, const std::shared_ptr<GstBuffer>& owner) {
  if (BufferPtr buffer = gpu_buffer_of(memory)) {
    return wrap_gpu_buffer(std::move(buffer), memory->offset, memory->size, owner);
  }
  if (!gst_memory_is_type(memory, GST_ALLOCATOR_SYSMEM) || memory->size == 0) return nullptr;
  return alias_by_mapping(memory, owner);
}

}  // namespace

void copy_metadata(GstBuffer* from, GstBuffer* to) {
  gst_buffer_copy_into(
      to, from, static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS),
      0, static_cast<gsize>(-1));
  static const GQuark kReference = g_quark_from_static_string(GST_META_TAG_MEMORY_REFERENCE_STR);
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(from, &state)) {
    if (meta->info->api != GST_VIDEO_CROP_META_API_TYPE &&
        !gst_meta_api_type_has_tag(meta->info->api, _gst_meta_tag_memory) &&
        !gst_meta_api_type_has_tag(meta->info->api, kReference)) {
      copy_meta(meta, from, to);
    }
  }
}

void copy_metadata(GstBuffer* from, GstBuffer* to, Size caps_size) {
  copy_metadata(from, to);
  if (!is_cropped(from, caps_size)) copy_crop(from, to);
}

Ref<GstBuffer> alias_frame(GstBuffer* buffer, const Alias& alias) {
  const std::shared_ptr<GstBuffer> owner = hold(buffer);
  auto result = own(gst_buffer_new());
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
    Ref<GstMemory> memory = alias(gst_buffer_peek_memory(buffer, i), owner);
    if (!memory) return nullptr;
    gst_buffer_append_memory(result.get(), memory.release());
  }
  copy_metadata(buffer, result.get());
  copy_crop(buffer, result.get());
  if (GstVideoMeta* meta = gst_buffer_get_video_meta(buffer))
    copy_meta(&meta->meta, buffer, result.get());
  return result;
}

Ref<GstMemory> alias_by_mapping(GstMemory* memory, const std::shared_ptr<GstBuffer>& owner) {
  struct Held {
    std::shared_ptr<GstBuffer> owner;  // Released last, when the pool can have all of it back.
    Mapping mapping;
  };
  auto* held = new Held{owner, {own(gst_memory_ref(memory)), Access::read}};
  const GstMapInfo& info = held->mapping.info;
  return own(gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, info.data, info.size, 0, info.size,
                                    held, [](gpointer data) { delete static_cast<Held*>(data); }));
}

Ref<GstBuffer> share_frame(GstBuffer* buffer) {
  Ref<GstBuffer> shared = alias_frame(buffer, alias_in_kind);
  return shared ? std::move(shared) : own(gst_buffer_copy(buffer));
}

}  // namespace cameo
