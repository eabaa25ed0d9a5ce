// Buffer pools: the one that an element writes into, and the one that it offers upstream.
#pragma once

#include "elements/common/stream/caps.h"
#include "kernels/core/device.h"
#include "lib/ref.h"

namespace cameo {

// Returns a configured pool, by the answer to an element's own allocation query: on the GPU if
// there is one, else downstream's, else one of system memory. Its frames have the default layout
// unless downstream takes GstVideoMeta.
Ref<GstBufferPool> decide_pool(GstQuery* query, const std::shared_ptr<Gpu>& gpu);

// Returns a pool of frames in the default layout, on the GPU or, if that is null, in system memory.
Ref<GstBufferPool> create_frame_pool(const std::shared_ptr<Gpu>& gpu, GstCaps* caps);

// Returns whether an input frame is as good as a new one from a pool of decide_pool(). It must come
// from system memory that Cameo has proposed, since the pool of a camera or a decoder may run dry.
bool can_stand_in(GstBuffer* buffer, const VideoInfo& info, GstBufferPool* pool);

// What an element that passes frames on must know of downstream.
struct Downstream {
  bool takes_video_meta = false;
  bool takes_crop_meta = false;
  guint held = 0;  // How many buffers it keeps at once.

  // Returns whether downstream would find the planes where they are.
  bool can_read(GstBuffer* buffer, const VideoInfo& info) const;
};

// Reads the answer to an element's own allocation query, and declines the pools in it.
Downstream decline_pools(GstQuery* query);

// Activates the pool if need be. Returns null if it is flushing, and throws if memory is short.
Ref<GstBuffer> acquire(GstBufferPool* pool);

// Offers upstream a pool on the GPU, or of system memory, unless the query already has a pool or
// its caps name another kind of memory.
// `held` is how many buffers the element keeps from upstream at once. If the pool runs out of
// the GPU's memory, the element posts the error.
void propose_pool(GstElement* element, GstQuery* query, const std::shared_ptr<Gpu>& gpu,
                  guint held);

// Tells upstream that the element reads frames in any layout, and cropped ones.
void accept_any_layout(GstQuery* query);

}  // namespace cameo
