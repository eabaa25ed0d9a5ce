#include "elements/import/paths.h"

#include <gst/allocators/allocators.h>
#include <unistd.h>

#include <algorithm>

#include "elements/common/memory/buffers.h"
#include "elements/common/memory/gpu_memory.h"
#include "elements/common/memory/gst_vulkan_images.h"
#include "elements/common/memory/memory_caps.h"
#include "elements/import/cache.h"
#include "kernels/core/descriptor.h"
#include "lib/frame_view.h"

namespace cameo {
namespace {

using vulkan::ImportRefused;
using Way = ImportKey::Way;

template <class Test>
bool all_memories(GstBuffer* buffer, const Test& test) {
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
    if (!test(gst_buffer_peek_memory(buffer, i))) return false;
  }
  return gst_buffer_n_memory(buffer) > 0;
}

struct PlaneMemory {
  GstMemory* memory;
  size_t offset;  // From the start of the memory's file or allocation.
  int stride;
};

std::vector<PlaneMemory> planes_of(const ImportRequest& request) {
  const Layout layout = layout_of(request.buffer, request.info);
  const Frame& frame = layout.stored;
  std::vector<PlaneMemory> planes;
  for (int i = 0; i < frame.format->plane_count(); ++i) {
    guint index = 0;
    guint count = 0;
    gsize skip = 0;
    gst_buffer_find_memory(request.buffer, frame.planes[i].offset, layout.plane_bytes(i), &index,
                           &count, &skip);
    if (count != 1) throw ImportRefused("plane ", i, " is split over several memories");
    GstMemory* memory = gst_buffer_peek_memory(request.buffer, index);
    planes.push_back({memory, memory->offset + skip, frame.planes[i].stride});
  }
  return planes;
}

// Throws unless kernels can read the frame where it lies.
void require_direct(const ImportRequest& request) {
  planes_of(request);
  if (!layout_of(request.buffer, request.info).is_direct()) {
    throw ImportRefused(
        "its crop splits packed pixels or fields, or its planes are misaligned or lack a row");
  }
}

// Work on the GPU holds just the BufferPtr, so that pointer holds the source's buffer. The source
// cannot refill it until the last read has completed.
Ref<GstMemory> lend(const std::shared_ptr<void>& import, size_t offset, size_t size,
                    const std::shared_ptr<GstBuffer>& owner) {
  struct Loan {
    std::shared_ptr<GstBuffer> owner;  // Released last, since the import must die before its pages.
    std::shared_ptr<vulkan::DeviceBuffer> buffer;
  };
  const auto loan =
      std::make_shared<Loan>(Loan{owner, std::static_pointer_cast<vulkan::DeviceBuffer>(import)});
  loan->buffer->renew();
  return wrap_gpu_buffer({loan, loan->buffer.get()}, offset, size, nullptr);
}

vulkan::ImageBackend& backend_of(const ImportRequest& request) {
  return dynamic_cast<vulkan::ImageBackend&>(request.engine.backend());
}

Ref<GstMemory> lend_file(const ImportRequest& request, GstMemory* memory,
                         const std::shared_ptr<GstBuffer>& owner, Way way) {
  const auto gpu = request.engine.gpu();
  const int fd = gst_fd_memory_get_fd(memory);
  const size_t size = memory->offset + memory->size;
  const auto import = cached_import(memory, gpu, {way, nullptr, size}, [&] {
    return (way == Way::dma_buf ? vulkan::import_dma_buf : vulkan::import_file)(
        vulkan::device_of(*gpu), fd, size);
  });
  // Pages that are imported as the host's are not the driver's to wait for.
  way == Way::dma_buf ? backend_of(request).await(fd, Access::read)
                      : wait_for_fences(fd, Access::read);
  return lend(import, memory->offset, memory->size, owner);
}

Ref<GstMemory> lend_pages(GstMemory* memory, const std::shared_ptr<GstBuffer>& owner,
                          const std::shared_ptr<Gpu>& gpu) {
  // Other kinds may move or unmap their pages between frames.
  if (!gst_memory_is_type(memory, GST_ALLOCATOR_SYSMEM) &&
      !gst_memory_is_type(memory, "V4l2Memory")) {
    throw ImportRefused(memory->allocator->mem_type, " memory has no fixed address");
  }
  const uint8_t* data = Mapping(own(gst_memory_ref(memory)), Access::read).info.data;
  // The pixels may start within a page, if the bytes before them belong to the same allocation.
  const size_t lead = reinterpret_cast<uintptr_t>(data) % getpagesize();
  const size_t offset = lead <= memory->offset ? lead : 0;
  const ImportKey key{Way::host, data - offset, offset + memory->size};
  return lend(
      cached_import(
          memory, gpu, key,
          [&] { return vulkan::import_host(vulkan::device_of(*gpu), data - offset, key.size); }),
      offset, memory->size, owner);
}

// Images have no layout that a GstVideoMeta could describe, so only the crop meta counts.
Viewport viewport_of(const ImportRequest& request) {
  const FrameInfo& frame = request.info.frame;
  if (!is_cropped(request.buffer, frame.size)) return {0, 0, frame.size};
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(request.buffer);
  const Viewport viewport{static_cast<int>(std::min<guint>(crop->x, kMaxSide)),
                          static_cast<int>(std::min<guint>(crop->y, kMaxSide)), frame.size};
  FrameInfo strictest = frame;
  strictest.interlaced = GST_VIDEO_INFO_IS_INTERLACED(&request.info.gst);
  if (!viewport.is_direct(strictest)) {
    throw ImportRefused("an image of ", frame.format->name, " cannot be cropped at ", viewport.x,
                        ",", viewport.y);
  }
  return viewport;
}

Ref<GstBuffer> read_images(const ImportRequest& request, std::vector<vulkan::Image> images,
                           const Viewport& viewport, std::shared_ptr<void> owner) {
  for (int plane = 0; plane < std::ssize(images); ++plane) {
    const Component texels = request.info.frame.format->texels(plane);
    images[plane].origin = {viewport.x >> texels.shift_x, viewport.y >> texels.shift_y, 0};
  }
  Ref<GstBuffer> output = request.new_frame();
  backend_of(request).read_images(images, view_frame(output.get(), request.info, Access::write),
                                  std::move(owner));
  return output;
}

// Each path returns null for a kind of memory that is not its own, and throws ImportRefused if it
// cannot take memory that is.

Ref<GstBuffer> from_dma_buf(const ImportRequest& request) {
  const auto gpu = request.engine.gpu();
  if (!gpu || request.modifier != kLinearModifier ||
      !all_memories(request.buffer, gst_is_dmabuf_memory))
    return nullptr;
  require_direct(request);
  return alias_frame(request.buffer, [&](GstMemory* memory, const auto& owner) {
    return lend_file(request, memory, owner, Way::dma_buf);
  });
}

// This is also the second chance of a linear DMA-BUF, on a driver that imports only images.
Ref<GstBuffer> from_dma_buf_image(const ImportRequest& request) {
  const auto gpu = request.engine.gpu();
  if (!gpu || !all_memories(request.buffer, gst_is_dmabuf_memory)) return nullptr;
  struct Held {
    std::shared_ptr<GstBuffer> owner;
    std::vector<std::shared_ptr<void>> imports;
  };
  const auto held = std::make_shared<Held>(Held{hold(request.buffer), {}});
  std::vector<vulkan::Image> images;
  const FrameInfo frame = layout_of(request.buffer, request.info).stored;
  for (const PlaneMemory& place : planes_of(request)) {
    const Component texels = frame.format->texels(static_cast<int>(images.size()));
    const vulkan::ImagePlane plane{request.modifier, texels.step, texels.samples(frame.size),
                                   place.offset, place.stride};
    if (!vulkan::image_can_hold(frame, texels.plane)) {
      throw ImportRefused("an image cannot hold ", frame.format->name, " of this width");
    }
    const int fd = gst_fd_memory_get_fd(place.memory);
    held->imports.push_back(cached_import(place.memory, gpu, {Way::image, nullptr, 0, plane}, [&] {
      return std::make_shared<vulkan::ImportedImage>(vulkan::device_of(*gpu), fd, plane);
    }));
    backend_of(request).await(fd, Access::read);
    images.push_back(
        {.image = static_cast<vulkan::ImportedImage*>(held->imports.back().get())->get(),
         .dma_buf = true});
  }
  return read_images(request, std::move(images), viewport_of(request), held);
}

Ref<GstBuffer> from_vulkan_image(const ImportRequest& request) {
  if (!all_memories(request.buffer,
                    [](GstMemory* memory) { return gst_memory_is_type(memory, "VulkanImage"); }))
    return nullptr;
  const Viewport viewport = viewport_of(request);
  FrameInfo needed = request.info.frame;
  needed.size = {viewport.x + viewport.size.width, viewport.y + viewport.size.height};
  const auto images =
      vulkan_images_of(request.element, request.buffer, needed, request.engine.gpu());
  if (!images) return nullptr;
  if (images->gpu != request.engine.gpu()) request.engine.move_to(images->gpu);
  Ref<GstBuffer> output = read_images(request, images->planes, viewport, hold(request.buffer));
  note_transfer(request.buffer, Access::read);
  // vulkanupload lets its staging buffer be refilled before the GPU has copied from it. Behind a
  // model on the same queue, that copy would see the next frame, so upstream must not run ahead.
  request.engine.backend().drain();
  return output;
}

Ref<GstBuffer> from_pool(const ImportRequest& request) {
  if (!all_memories(request.buffer, gpu_buffer_of)) return nullptr;
  if (request.engine.gpu()) require_direct(request);
  const Frame frame = view_frame(request.buffer, request.info, Access::read);
  request.engine.follow(frame);
  if (!request.engine.gpu()) return nullptr;
  if (frame.planes[0].buffer->gpu() != request.engine.gpu())
    throw ImportRefused("it is on another GPU");
  return own(gst_buffer_ref(request.buffer));
}

Ref<GstBuffer> from_host_pointer(const ImportRequest& request) {
  const auto gpu = request.engine.gpu();
  if (!gpu || request.modifier != kLinearModifier) return nullptr;
  require_direct(request);
  return alias_frame(request.buffer, [&](GstMemory* memory, const auto& owner) {
    return gst_is_fd_memory(memory) ? lend_file(request, memory, owner, Way::host)
                                    : lend_pages(memory, owner, gpu);
  });
}

struct Path {
  const char* name;
  Ref<GstBuffer> (*import)(const ImportRequest&);
  bool in_place;
};

constexpr Path kPaths[] = {
    {"dmabuf", from_dma_buf, true},
    {"dmabuf-image", from_dma_buf_image, false},
    {"vulkan-image", from_vulkan_image, false},
    {"pool", from_pool, true},
    {"host-pointer", from_host_pointer, true},
};

}  // namespace

std::vector<uint64_t> modifiers_for(Gpu& gpu, const Format& format) {
  const vulkan::Device& device = vulkan::device_of(gpu);
  std::vector<uint64_t> common = vulkan::importable_modifiers(device, format.texels(0).step);
  for (int plane = 1; plane < format.plane_count(); ++plane) {
    const std::vector<uint64_t> own =
        vulkan::importable_modifiers(device, format.texels(plane).step);
    std::erase_if(
        common, [&](uint64_t one) { return std::find(own.begin(), own.end(), one) == own.end(); });
  }
  return common;
}

ImportResult import_without_copy(const ImportRequest& request, bool images_only) {
  ImportResult result;
  for (const Path& path : kPaths) {
    if (images_only && path.in_place) continue;
    try {
      if (Ref<GstBuffer> buffer = path.import(request)) return {std::move(buffer), path.name, {}};
    } catch (const ImportRefused& refusal) {
      result.refusals += text(result.refusals.empty() ? "" : "; ", path.name, ": ", refusal.what());
    }
  }
  return result;
}

}  // namespace cameo
