#include "elements/export/dma_buf_pool.h"

#include <gst/allocators/gstdmabuf.h>
#include <unistd.h>

#include "elements/common/memory/pools.h"
#include "elements/common/shell/log.h"
#include "kernels/gpu/external.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/ops/frames/vulkan/images.h"

namespace cameo {
namespace {

// The coarsest stride that common displays and encoders ask of linear memory.
constexpr int kStrideAlignment = 256;

struct Recipe {
  std::shared_ptr<Gpu> gpu;
  GstVideoInfo layout;
  Ref<GstAllocator> allocator;
};

struct PoolInstance {
  GstBufferPool parent;
  Recipe* recipe;
};

GQuark buffer_quark() { return g_quark_from_static_string("GstCameoExportedBuffer"); }

GstFlowReturn allocate(GstBufferPool* pool, GstBuffer** buffer,
                       GstBufferPoolAcquireParams* /*params*/) noexcept try {
  Recipe& recipe = *reinterpret_cast<PoolInstance*>(pool)->recipe;
  GstVideoInfo& layout = recipe.layout;
  const auto pages = round_up<size_t>(layout.size, getpagesize());
  vulkan::ExportedDmaBuf exported = vulkan::export_dma_buf(vulkan::device_of(*recipe.gpu), pages);
  GstMemory* memory = gst_dmabuf_allocator_alloc(recipe.allocator.get(), exported.fd, pages);
  gst_memory_resize(memory, 0, layout.size);
  gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), buffer_quark(),
                            new BufferPtr(std::move(exported.buffer)),
                            [](gpointer data) { delete static_cast<BufferPtr*>(data); });
  *buffer = gst_buffer_new();
  gst_buffer_append_memory(*buffer, memory);
  gst_buffer_add_video_meta_full(*buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&layout),
                                 layout.width, layout.height, GST_VIDEO_INFO_N_PLANES(&layout),
                                 layout.offset, layout.stride);
  return GST_FLOW_OK;
} catch (const std::exception& error) {
  GST_ERROR_OBJECT(pool, "%s", error.what());
  return GST_FLOW_ERROR;
}

void init_pool_class(gpointer klass, gpointer /*data*/) {
  GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = allocate;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    delete reinterpret_cast<PoolInstance*>(object)->recipe;
    G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_BUFFER_POOL))->finalize(object);
  };
}

// V4L2 derives the chroma planes' strides from the first plane's.
void pad(VideoInfo& info) {
  const Format& format = *info.frame.format;
  const PlaneLayout first = format.layout(0);
  // How many times longer the first plane's rows are: 2 for planar chroma of half the width.
  const auto ratio_of = [&](int plane) {
    const PlaneLayout layout = format.layout(plane);
    return first.group_samples * layout.group_pixels / (first.group_pixels * layout.group_samples);
  };
  const int widest = round_up(first.row_bytes(info.frame.size),
                              kStrideAlignment * (format.plane_count() > 1 ? ratio_of(1) : 1));
  FrameInfo tallest = info.frame;
  tallest.interlaced = GST_VIDEO_INFO_IS_INTERLACED(&info.gst);
  info.gst.size = 0;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    info.gst.offset[plane] = info.gst.size;
    info.gst.stride[plane] = widest / ratio_of(plane);
    info.gst.size += static_cast<gsize>(info.gst.stride[plane]) * tallest.rows(plane);
  }
}

}  // namespace

bool DmaBufPool::is_possible_on(Gpu& gpu) {
  return vulkan::can_export_dma_buf(vulkan::device_of(gpu));
}

DmaBufPool::DmaBufPool(const std::shared_ptr<Gpu>& gpu, const VideoInfo& info, bool padded)
    : info_(info) {
  vulkan::require_dma_buf_export(vulkan::device_of(*gpu));
  if (padded) pad(info_);
  static const GType kType = g_type_register_static_simple(
      GST_TYPE_BUFFER_POOL, "GstCameoDmaBufPool", sizeof(GstBufferPoolClass), init_pool_class,
      sizeof(PoolInstance), nullptr, GTypeFlags{});
  auto* pool = static_cast<PoolInstance*>(gst_object_ref_sink(g_object_new(kType, nullptr)));
  pool_ = own(&pool->parent);
  pool->recipe = new Recipe{gpu, info_.gst, own(gst_dmabuf_allocator_new())};
  GstStructure* config = gst_buffer_pool_get_config(pool_.get());
  gst_buffer_pool_config_set_params(config, nullptr, info_.gst.size, 0, 0);
  require(gst_buffer_pool_set_config(pool_.get(), config), "a pool refuses its size");
}

Ref<GstBuffer> DmaBufPool::copy(Backend& backend, const Frame& frame, bool fenced) {
  auto& images = dynamic_cast<vulkan::ImageBackend&>(backend);
  Ref<GstBuffer> result = acquire(pool_.get());
  GstMemory* memory = gst_buffer_peek_memory(result.get(), 0);
  const int fd = gst_dmabuf_memory_get_fd(memory);
  images.await(fd, Access::write);
  Frame to{info_.frame, {}};
  to.interlaced = frame.interlaced;
  const auto& buffer =
      *static_cast<BufferPtr*>(gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), buffer_quark()));
  for (int plane = 0; plane < info_.frame.format->plane_count(); ++plane) {
    to.planes[plane] = {buffer, info_.gst.offset[plane], info_.gst.stride[plane]};
  }
  backend.submit(CopyFrame{frame, to});
  fenced ? images.signal(fd) : backend.drain();
  return result;
}

}  // namespace cameo
