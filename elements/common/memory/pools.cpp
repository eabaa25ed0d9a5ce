#include "elements/common/memory/pools.h"

#include <algorithm>

#include "elements/common/memory/gpu_memory.h"
#include "elements/common/memory/memory_caps.h"
#include "elements/common/shell/guard.h"
#include "kernels/core/error.h"
#include "lib/frame_view.h"

namespace cameo {
namespace {

// A vector that straddles two cache lines costs twice. Decoders need this much to write straight
// into a pool, and refuse one that asks for a page.
constexpr GstAllocationParams kOnCacheLine{.align = 63};

// A video pool that keeps to its GPU, whichever allocator its user configures.
struct GpuPool {
  GstVideoBufferPool parent;
  GstAllocator* allocator;
  GstAllocator* decoder_allocator;
  GWeakRef proposer;  // The element that offered it upstream, if any.
};

GstBufferPoolClass* video_pool_class() {
  return GST_BUFFER_POOL_CLASS(g_type_class_peek(GST_TYPE_VIDEO_BUFFER_POOL));
}

gboolean set_config(GstBufferPool* pool, GstStructure* config) {
  GstAllocationParams params;
  gst_allocation_params_init(&params);
  gst_buffer_pool_config_get_allocator(config, nullptr, &params);
  // Only a decoder that renders straight into the pool asks for padding.
  const bool decoder =
      gst_buffer_pool_config_has_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
  const auto* self = reinterpret_cast<GpuPool*>(pool);
  gst_buffer_pool_config_set_allocator(config, decoder ? self->decoder_allocator : self->allocator,
                                       &params);
  return video_pool_class()->set_config(pool, config);
}

bool can_map(GstMemory* memory) {
  GstMapInfo mapping;
  if (!gst_memory_map(memory, &mapping, GST_MAP_READ)) return false;
  gst_memory_unmap(memory, &mapping);
  return true;
}

// Upstream would report only that its stream has stopped.
GstFlowReturn alloc_buffer(GstBufferPool* pool, GstBuffer** buffer,
                           GstBufferPoolAcquireParams* params) {
  GstFlowReturn flow = video_pool_class()->alloc_buffer(pool, buffer, params);
  const auto proposer =
      own(static_cast<GstElement*>(g_weak_ref_get(&reinterpret_cast<GpuPool*>(pool)->proposer)));
  // On a discrete card the first mapping allocates too, and videotestsrc crashes if one fails.
  if (flow == GST_FLOW_OK && proposer && !can_map(gst_buffer_peek_memory(*buffer, 0))) {
    gst_clear_buffer(buffer);
    flow = GST_FLOW_ERROR;
  }
  if (flow != GST_FLOW_ERROR || !proposer) return flow;
  return guarded(proposer.get(), flow, []() -> GstFlowReturn {
    throw Error(Fault::memory,
                "An input frame could not be allocated: the GPU is out of memory. Free some, "
                "shorten the queues before this element, or use smaller frames.");
  });
}

// A pool that cannot allocate all its first buffers leaks the others, and with them the device.
gboolean start(GstBufferPool* pool) {
  if (video_pool_class()->start(pool)) return TRUE;
  video_pool_class()->stop(pool);
  return FALSE;
}

// The tag makes the pool discard the buffer. Its allocator recycles the bytes once they are free.
void release_buffer(GstBufferPool* pool, GstBuffer* buffer) {
  if (is_lent(buffer)) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_TAG_MEMORY);
  video_pool_class()->release_buffer(pool, buffer);
}

void init_pool_class(gpointer klass, gpointer /*data*/) {
  GST_BUFFER_POOL_CLASS(klass)->set_config = set_config;
  GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = alloc_buffer;
  GST_BUFFER_POOL_CLASS(klass)->start = start;
  GST_BUFFER_POOL_CLASS(klass)->release_buffer = release_buffer;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    gst_object_unref(reinterpret_cast<GpuPool*>(object)->allocator);
    gst_object_unref(reinterpret_cast<GpuPool*>(object)->decoder_allocator);
    g_weak_ref_clear(&reinterpret_cast<GpuPool*>(object)->proposer);
    G_OBJECT_CLASS(video_pool_class())->finalize(object);
  };
}

// Nothing writes a frame's padding, and it may end up in a file. It must not hold what the heap
// did, which may be part of an unmasked frame.
void init_host_pool_class(gpointer klass, gpointer /*data*/) {
  GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = [](GstBufferPool* pool, GstBuffer** buffer,
                                                  GstBufferPoolAcquireParams* params) {
    const GstFlowReturn flow = video_pool_class()->alloc_buffer(pool, buffer, params);
    if (flow == GST_FLOW_OK) gst_buffer_memset(*buffer, 0, 0, gst_buffer_get_size(*buffer));
    return flow;
  };
}

GType host_pool_type() {
  static const GType kType = g_type_register_static_simple(
      GST_TYPE_VIDEO_BUFFER_POOL, "GstCameoHostPool", sizeof(GstVideoBufferPoolClass),
      init_host_pool_class, sizeof(GstVideoBufferPool), nullptr, GTypeFlags{});
  return kType;
}

Ref<GstBufferPool> create_pool(const std::shared_ptr<Gpu>& gpu, GstElement* proposer) {
  if (!gpu)
    return own(GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(host_pool_type(), nullptr))));
  static const GType kType = g_type_register_static_simple(
      GST_TYPE_VIDEO_BUFFER_POOL, "GstCameoGpuPool", sizeof(GstVideoBufferPoolClass),
      init_pool_class, sizeof(GpuPool), nullptr, GTypeFlags{});
  Ref<GstAllocator> allocator = create_gpu_allocator(gpu, false);
  Ref<GstAllocator> decoder_allocator = create_gpu_allocator(gpu, true);
  auto* pool = static_cast<GpuPool*>(gst_object_ref_sink(g_object_new(kType, nullptr)));
  pool->allocator = allocator.release();
  pool->decoder_allocator = decoder_allocator.release();
  g_weak_ref_init(&pool->proposer, proposer);
  return own(GST_BUFFER_POOL(pool));
}

struct Offer {
  Ref<GstBufferPool> pool;
  guint size = 0;
  guint least = 0;
  guint most = 0;
};

Offer first_offer(GstQuery* query) {
  Offer offer;
  if (gst_query_get_n_allocation_pools(query) > 0) {
    GstBufferPool* pool = nullptr;
    gst_query_parse_nth_allocation_pool(query, 0, &pool, &offer.size, &offer.least, &offer.most);
    offer.pool = own(pool);
  }
  return offer;
}

void set_first_offer(GstQuery* query, const Offer& offer) {
  if (gst_query_get_n_allocation_pools(query) == 0) {
    gst_query_add_allocation_pool(query, nullptr, 0, 0, 0);
  }
  gst_query_set_nth_allocation_pool(query, 0, offer.pool.get(), offer.size, offer.least,
                                    offer.most);
}

bool configure(const Offer& offer, GstCaps* caps, bool video_meta) {
  GstStructure* config = gst_buffer_pool_get_config(offer.pool.get());
  gst_buffer_pool_config_set_params(config, caps, offer.size, offer.least, offer.most);
  GstAllocator* allocator = nullptr;
  GstAllocationParams params{};
  gst_buffer_pool_config_get_allocator(config, &allocator, &params);
  if (allocator == nullptr && params.align < kOnCacheLine.align) {
    params.align = kOnCacheLine.align;
    gst_buffer_pool_config_set_allocator(config, nullptr, &params);
  }
  if (video_meta) gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  return gst_buffer_pool_set_config(offer.pool.get(), config);
}

}  // namespace

Ref<GstBufferPool> decide_pool(GstQuery* query, const std::shared_ptr<Gpu>& gpu) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  const guint size = parse_caps(caps).gst.size;
  const bool video_meta = gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  Offer offer = first_offer(query);
  offer.size = std::max(offer.size, size);
  const bool usable = !gpu && offer.pool && configure(offer, caps, video_meta);
  return usable ? std::move(offer.pool) : create_frame_pool(gpu, caps);
}

Ref<GstBufferPool> create_frame_pool(const std::shared_ptr<Gpu>& gpu, GstCaps* caps) {
  Offer offer{create_pool(gpu, nullptr), static_cast<guint>(parse_caps(caps).gst.size)};
  require(configure(offer, caps, false), "a pool refuses its caps");
  return std::move(offer.pool);
}

bool can_stand_in(GstBuffer* buffer, const VideoInfo& info, GstBufferPool* pool) {
  const auto is_own = [](GstBufferPool* each) {
    return each != nullptr && G_OBJECT_TYPE(each) == host_pool_type();
  };
  if (!is_own(pool) || !is_own(buffer->pool) || gst_buffer_n_memory(buffer) != 1 ||
      !gst_memory_is_type(gst_buffer_peek_memory(buffer, 0), GST_ALLOCATOR_SYSMEM) ||
      gst_buffer_get_video_crop_meta(buffer) != nullptr || !has_default_layout(buffer, info)) {
    return false;
  }
  // Padding may hold parts of the picture, which nothing would hide.
  const FrameInfo& frame = info.frame;
  size_t bytes = 0;
  for (int plane = 0; plane < frame.format->plane_count(); ++plane)
    bytes +=
        static_cast<size_t>(frame.format->layout(plane).row_bytes(frame.size)) * frame.rows(plane);
  return bytes == gst_buffer_get_size(buffer);
}

bool Downstream::can_read(GstBuffer* buffer, const VideoInfo& info) const {
  if (is_cropped(buffer, info.frame.size) && !takes_crop_meta) return false;
  return takes_video_meta || has_default_layout(buffer, info);
}

Downstream decline_pools(GstQuery* query) {
  const Downstream downstream{
      gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr) != FALSE,
      gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, nullptr) != FALSE,
      first_offer(query).least};
  while (gst_query_get_n_allocation_pools(query) > 0)
    gst_query_remove_nth_allocation_pool(query, 0);
  return downstream;
}

Ref<GstBuffer> acquire(GstBufferPool* pool) {
  GstBuffer* buffer = nullptr;
  const GstFlowReturn flow =
      gst_buffer_pool_is_active(pool) || gst_buffer_pool_set_active(pool, TRUE)
          ? gst_buffer_pool_acquire_buffer(pool, &buffer, nullptr)
          : GST_FLOW_ERROR;
  if (flow != GST_FLOW_OK && flow != GST_FLOW_FLUSHING) {
    throw Error(Fault::memory,
                "An output frame could not be allocated: out of memory. Free some, shorten the "
                "queues after this element, or use smaller frames.");
  }
  return own(buffer);
}

void propose_pool(GstElement* element, GstQuery* query, const std::shared_ptr<Gpu>& gpu,
                  guint held) {
  GstCaps* caps = nullptr;
  gboolean need_pool = FALSE;
  gst_query_parse_allocation(query, &caps, &need_pool);
  if (caps == nullptr) return;
  Offer offer = first_offer(query);
  offer.least += held;
  if (offer.most != 0) offer.most = std::max(offer.most, offer.least);
  if (!offer.pool) {
    const Ref<GstCaps> plain = to_plain_caps(caps);
    GstVideoInfo info;
    if (!gst_caps_is_fixed(plain.get()) || !gst_video_info_from_caps(&info, plain.get())) return;
    offer.size = info.size;
    if (need_pool && memory_kind(caps) == MemoryKind::system) {
      // A decoder reads its own frames, which takes very long in uncached memory.
      offer.pool = create_pool(gpu && gpu->has_cached_memory() ? gpu : nullptr, element);
      if (!configure(offer, caps, false)) offer.pool.reset();
    }
  }
  set_first_offer(query, offer);
  if (gst_query_get_n_allocation_params(query) == 0) {
    gst_query_add_allocation_param(query, nullptr, &kOnCacheLine);
  }
}

void accept_any_layout(GstQuery* query) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, nullptr);
}

}  // namespace cameo
