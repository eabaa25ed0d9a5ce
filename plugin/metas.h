// The inside of Cameo's metadata. It is private to the library and the plugin of one build.
#pragma once

#include <gst/cameo/cameo.h>

#include <string>
#include <vector>

#include "kernels/core/frame.h"

namespace cameo {

inline constexpr const char* kMaskMetaName = "GstCameoMaskMeta";
inline constexpr const char* kFrameMetaName = "GstCameoFrameMeta";

struct MaskRecord {
  Mask mask;
  Size frame;  // The size that `mask.to_frame` leads to.
  std::string producer;
  GstCameoFrameId source{};
};

struct FrameMeta {
  GstMeta meta;
  GstCameoFrameId id;
};

// The number of a new stream of frames. No other stream, in any process, is likely to have it.
guint64 new_stream_id();

// Null if the frame has no identity yet.
FrameMeta* find_frame_meta(GstBuffer* buffer);

// Returns the frame's identity, which becomes `fresh` if it has none. The buffer is writable.
GstCameoFrameId identify_frame(GstBuffer* buffer, GstCameoFrameId fresh);

GstCameoMaskMeta* attach_mask(GstBuffer* buffer, MaskRecord record);

// The masks that a frame of this size can use.
std::vector<Mask> masks_on(GstBuffer* buffer, Size frame);

}  // namespace cameo

struct GstCameoMaskMeta {
  GstMeta meta;
  cameo::MaskRecord record;
};
