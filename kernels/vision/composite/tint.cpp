#include "kernels/vision/composite/tint.h"

namespace cameo::vision {

void Tint::draw(const Frame& frame, std::span<const Mask> masks, uint32_t argb, Frame to,
                std::vector<Command>& commands) {
  to.interlaced = frame.interlaced;
  const Grid mask = masks_.stretched(masks, frame.size, commands);
  blend_fields({.to = to,
                .alphas = {matte_.upsampled(mask, frame.size, commands)},
                .foreground = frame,
                .background = encode_colour(argb, *to.format, to.colorimetry),
                .invert = true,
                .strength = fixed::from_alpha((argb >> 24U) / 255.0F),
                .keep_alpha = true},
               commands);
}

}  // namespace cameo::vision
