// Gets a back end ready before the first frame.
#pragma once

#include "kernels/core/backend.h"
#include "kernels/core/recycler.h"

namespace cameo::vision {

// A frame of its own in working memory, with any content.
inline Frame spare_frame(Backend& backend, const FrameInfo& info) {
  return Recycler([&](size_t size) { return backend.allocate(size); }).take_frame(info, 4);
}

// Backend::rehearse(), with a frame for work(frame).
template <class Work>
void rehearse(Backend& backend, const FrameInfo& info, const Work& work) {
  backend.rehearse([&] { work(spare_frame(backend, info)); });
}

// Stand-ins for the masks of a whole frame and of a crop, which take different paths.
inline std::array<Mask, 2> spare_masks(Backend& backend, Size frame) {
  constexpr Size kSize{256, 256};
  const Grid grid{backend.allocate(mask_bytes(kSize)), kSize};
  const Affine whole = Affine::stretch(kSize, frame);
  return {{{grid, whole}, {grid, whole.then({.xx = 0.5, .yy = 0.5})}}};
}

}  // namespace cameo::vision
