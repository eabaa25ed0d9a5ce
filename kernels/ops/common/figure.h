// A made-up picture of a person, so that a machine needs no file to be tested or timed.
#pragma once

#include <vector>

#include "kernels/core/frame.h"

namespace cameo {

// Returns it in host memory, with texture and noise. The person moves a little with `moment`.
Frame figure_frame(const char* format, Size size, int moment = 0);

// Returns the same picture as (R, G, B) in 0..1.
std::vector<float> figure_tensor(Shape shape);

// Returns the person's mask, with a soft edge.
Grid figure_mask(Size size);

}  // namespace cameo
