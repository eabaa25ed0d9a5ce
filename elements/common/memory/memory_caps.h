// The caps of frames in each kind of memory.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "kernels/core/format.h"
#include "lib/ref.h"

namespace cameo {

enum class MemoryKind {
  system,        // Plain video/x-raw, which says nothing of the memory.
  dma_buf,       // memory:DMABuf with a video format, and no word on the layout.
  dma_drm,       // memory:DMABuf with format=DMA_DRM, as from GStreamer 1.24.
  vulkan_image,  // memory:VulkanImage.
};

inline constexpr uint64_t kLinearModifier = 0;
inline constexpr uint64_t kUnknownModifier = (uint64_t{1} << 56U) - 1;  // DRM_FORMAT_MOD_INVALID.

// Returns the kind that one structure of the caps names.
MemoryKind memory_kind(const GstCaps* caps, guint index = 0);
// Returns the modifier that fixed caps name.
uint64_t drm_modifier(const GstCaps* caps);
// Returns the modifier of a DMA-BUF whose caps name none, as with VA's tiled frames on 1.22.
// It is kUnknownModifier if the frame's allocator shows only that the layout is not linear.
uint64_t unnamed_modifier(GstBuffer* buffer);

// Returns the same frames as plain video/x-raw, in the formats that Cameo knows.
Ref<GstCaps> to_plain_caps(const GstCaps* caps);

using Modifiers = std::function<std::vector<uint64_t>(const Format&)>;

// Returns the same frames in each of these kinds, in this order. `modifiers` gives the layouts for
// DMA_DRM besides the linear one.
Ref<GstCaps> to_memory_caps(const GstCaps* plain, std::span<const MemoryKind> kinds,
                            const Modifiers& modifiers = nullptr);

// Returns every frame that Cameo knows, in every kind of memory. The caller owns the caps.
GstCaps* memory_template_caps();

}  // namespace cameo
