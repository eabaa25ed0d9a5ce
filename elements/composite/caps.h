// Says which outputs cameocomposite can make of which inputs.
#pragma once

#include "kernels/vision/composite/compositor.h"
#include "lib/ref.h"

namespace cameo {

// The kinds of output on offer. All have the input's size and rate.
struct Offer {
  bool alpha_first = false;  // Formats with alpha, the one that loses least in front.
  bool same = false;         // The input's format.
  bool gray = false;
  bool alpha_last = false;
};

// Both list the best first.
Ref<GstCaps> composite_outputs(GstCaps* inputs, const Offer& offer);
Ref<GstCaps> composite_inputs(GstCaps* outputs, const Offer& offer);

// Returns whether a stream that goes from one format to the other can change to the mode as it is.
bool suits(vision::Mode mode, const Format& input, const Format& output);

}  // namespace cameo
