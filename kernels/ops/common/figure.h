// A made-up picture of a person, so that a machine needs no file to be tested or timed.
#pragma once

#include <vector>

#include "kernels/core/frame.h"

namespace cameo {

// In host memory, with texture and noise everywhere. The person moves a little with `moment`.
Frame figure_frame(const char* format, Size size, int moment = 0);

// The same as (R, G, B) in 0..1.
std::vector<float> figure_tensor(Shape shape);

// The person's mask, with a soft edge.
Grid figure_mask(Size size);

}  // namespace cameo
