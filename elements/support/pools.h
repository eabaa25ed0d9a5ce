// Buffer pools: the one that an element writes into, and the one that it offers upstream.
#pragma once

#include "elements/support/caps.h"
#include "elements/support/ref.h"
#include "kernels/core/backend.h"

namespace cameo {

// Leaves one configured pool first in the answer to an element's own allocation query: on the GPU
// if there is one, else downstream's, else one of system memory. Its frames have the default layout
// unless downstream takes GstVideoMeta.
void decide_pool(GstQuery* query, const std::shared_ptr<Gpu>& gpu);

// Activates the pool if need be. Returns null if it is flushing, and throws if memory is short.
Ref<GstBuffer> acquire(GstBufferPool* pool);

// Offers upstream a pool on the GPU, or of system memory, unless the query already has a pool.
// `held` is how many buffers the element keeps from upstream at once.
void propose_pool(GstQuery* query, const std::shared_ptr<Gpu>& gpu, guint held);

// The kernels would see the whole of a frame that is only marked as cropped.
void refuse_crop_meta(GstQuery* query);

}  // namespace cameo
