// Makes one GstBuffer from another.
#pragma once

#include <functional>

#include "kernels/core/geometry.h"
#include "lib/ref.h"

namespace cameo {

// Copies flags, timestamps, and the metadata that describes neither memory nor a crop.
void copy_metadata(GstBuffer* from, GstBuffer* to);
// Does that for a new picture of the caps' size, and keeps a crop that is meant for downstream.
void copy_metadata(GstBuffer* from, GstBuffer* to, Size caps_size);

// Gives read-only memory with the same bytes, which keeps `owner` from going back to its pool.
using Alias = std::function<Ref<GstMemory>(GstMemory*, const std::shared_ptr<GstBuffer>& owner)>;

// Returns a buffer with the same metadata and an alias of each memory. Null if any alias is.
Ref<GstBuffer> alias_frame(GstBuffer* buffer, const Alias& alias);

// An Alias that is system memory: the mapping of the original.
Ref<GstMemory> alias_by_mapping(GstMemory* memory, const std::shared_ptr<GstBuffer>& owner);

// A buffer that can take metadata, with the same pixels as one that cannot. gst_buffer_copy() would
// copy them if a decoder still has them mapped, and would make their pool discard them.
Ref<GstBuffer> share_frame(GstBuffer* buffer);

}  // namespace cameo
