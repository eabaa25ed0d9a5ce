#include "elements/common/results/labels.h"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <vector>

#include "elements/common/shell/log.h"

namespace cameo {
namespace {

struct LabelMemory : GstMemory {
  void compute() {
    const float* alphas = grid.buffer->read_floats();
    labels.resize(cells.area());
    uint8_t* label = labels.data();
    for (int y = 0; y < cells.height; ++y) {
      for (int x = 0; x < cells.width; ++x) {
        const Point at = to_grid({x + 0.5, y + 0.5});
        const bool inside =
            at.x >= 0 && at.y >= 0 && at.x < grid.size.width && at.y < grid.size.height;
        *label++ =
            inside &&
            alphas[static_cast<ptrdiff_t>(at.y) * grid.size.width + static_cast<int>(at.x)] >= 0.5F;
      }
    }
  }

  Grid grid;
  Size cells;
  Affine to_grid;
  std::mutex mutex;  // The branches of a tee may map it at once.
  std::vector<uint8_t> labels;
};

gpointer map(GstMemory* memory, gsize /*maxsize*/, GstMapFlags /*flags*/) noexcept try {
  auto* self = static_cast<LabelMemory*>(memory);
  const std::lock_guard lock(self->mutex);
  if (self->labels.empty()) self->compute();
  return self->labels.data();
} catch (const std::exception& error) {
  GST_ERROR("%s", error.what());
  return nullptr;
}

void init_allocator(GTypeInstance* instance, gpointer /*klass*/) {
  auto* allocator = reinterpret_cast<GstAllocator*>(instance);
  allocator->mem_type = "CameoLabelMemory";
  allocator->mem_map = map;
  allocator->mem_unmap = [](GstMemory* /*memory*/) {};
  GST_OBJECT_FLAG_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
  GST_OBJECT_FLAG_SET(allocator, GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

void init_allocator_class(gpointer klass, gpointer /*data*/) {
  GST_ALLOCATOR_CLASS(klass)->free = [](GstAllocator* /*allocator*/, GstMemory* memory) {
    delete static_cast<LabelMemory*>(memory);
  };
}

Ref<GstBuffer> create_image(const Grid& grid, Size cells, const Affine& to_grid) {
  static auto* const kAllocator = static_cast<GstAllocator*>(gst_object_ref_sink(g_object_new(
      g_type_register_static_simple(GST_TYPE_ALLOCATOR, "GstCameoLabelAllocator",
                                    sizeof(GstAllocatorClass), init_allocator_class,
                                    sizeof(GstAllocator), init_allocator, GTypeFlags{}),
      nullptr)));
  auto* memory = new LabelMemory{{}, grid, cells, to_grid};
  gst_memory_init(memory,
                  static_cast<GstMemoryFlags>(GST_MEMORY_FLAG_READONLY | GST_MEMORY_FLAG_NO_SHARE),
                  kAllocator, nullptr, cells.area(), 0, 0, cells.area());
  auto image = own(gst_buffer_new());
  gst_buffer_append_memory(image.get(), memory);
  // The stock overlay takes the width for the stride.
  std::array<gsize, GST_VIDEO_MAX_PLANES> offsets{};
  std::array<gint, GST_VIDEO_MAX_PLANES> strides{cells.width};
  gst_buffer_add_video_meta_full(image.get(), GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8,
                                 cells.width, cells.height, 1, offsets.data(), strides.data());
  return image;
}

// The frame's pixels along one axis that the mask covers: the first, and how many.
std::pair<int, int> covered(double origin, double across, double down, int pixels) {
  const auto edge = [&](double position) {
    return static_cast<int>(std::lround(std::clamp<double>(position, 0, pixels)));
  };
  const int first = edge(origin + std::min(across, 0.0) + std::min(down, 0.0));
  return {first, edge(origin + std::max(across, 0.0) + std::max(down, 0.0)) - first};
}

}  // namespace

std::optional<Labels> labels_of(const Mask& mask, Size frame) {
  const Affine& to = mask.to_frame;
  const std::optional<Affine> from = to.inverse();
  if (!from) return std::nullopt;
  const Size grid = mask.grid.size;
  const auto [left, width] = covered(to.x0, to.xx * grid.width, to.xy * grid.height, frame.width);
  const auto [top, height] = covered(to.y0, to.yx * grid.width, to.yy * grid.height, frame.height);
  if (width == 0 || height == 0) return std::nullopt;

  // As fine as the mask, but no finer than the frame.
  const auto count = [](int pixels, double density) {
    return static_cast<int>(std::lround(std::clamp<double>(pixels * density, 1, pixels)));
  };
  const Size cells{count(width, std::hypot(from->xx, from->yx)),
                   count(height, std::hypot(from->xy, from->yy))};
  const Affine to_grid =
      Affine::stretch(cells, {width, height}).then({.x0 = 1.0 * left, .y0 = 1.0 * top}).then(*from);
  return Labels{create_image(mask.grid, cells, to_grid), left, top, {width, height}};
}

}  // namespace cameo
