// Gets a back end ready before the first frame.
#pragma once

#include "kernels/ops/backend.h"

namespace cameo::vision {

// Calls Backend::warm_up(), and gives `work` a spare frame.
template <class Work>
void warm_up(Backend& backend, const FrameInfo& info, const Work& work) {
  backend.warm_up([&] { work(allocate_frame(info, backend.allocator())); });
}

// Stand-ins for the masks of a whole frame and of a crop, which take different paths.
inline std::array<Mask, 2> spare_masks(Backend& backend, Size frame) {
  constexpr Size kSize{256, 256};
  const Grid grid{backend.allocate(mask_bytes(kSize)), kSize};
  const Affine whole = Affine::stretch(kSize, frame);
  return {{{grid, whole}, {grid, whole.then({.xx = 0.5, .yy = 0.5})}}};
}

}  // namespace cameo::vision
