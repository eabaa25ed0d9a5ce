// Which outputs cameocomposite can make of which inputs: the same frames, and GRAY8 for a mask.
#pragma once

#include "elements/support/ref.h"

namespace cameo {

Ref<GstCaps> composite_outputs(GstCaps* inputs, bool mask_mode);
Ref<GstCaps> composite_inputs(GstCaps* outputs, bool mask_mode);

}  // namespace cameo
