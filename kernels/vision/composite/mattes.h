// The mattes that need no refining, and how a blend reads a matte.
#pragma once

#include <vector>

#include "kernels/ops/composite/commands.h"
#include "kernels/vision/common/masks.h"

namespace cameo::vision {

// A matte lasts until the next one.
class MatteMemory {
 public:
  explicit MatteMemory(Backend& backend) : backend_(backend) {}

  // Returns a matte with any content.
  Matte reserve(Size frame, const Grid& coarse) {
    Matte matte{.size = frame, .coarse = coarse};
    matte.tiles = tiles_.reserve(backend_, matte.tile_bytes());
    matte.alphas = alphas_.reserve(backend_, matte.alpha_bytes());
    return matte;
  }

  // Returns the matte of a mask that is stretched over the frame, once the commands have run.
  Matte upsampled(const Grid& mask, Size frame, std::vector<Command>& commands) {
    Matte matte = reserve(frame, mask);
    commands.emplace_back(Upsample{mask, matte, frame});
    return matte;
  }

 private:
  Backend& backend_;
  WorkingMemory tiles_, alphas_;
};

// The whole of a progressive frame, or one field of an interlaced one.
struct FieldView {
  int parity = 0;
  int count = 1;

  // Calls body(field) for each.
  template <class Body>
  static void for_each(const FrameInfo& frame, const Body& body) {
    const int count = frame.interlaced ? 2 : 1;
    for (int parity = 0; parity < count; ++parity) body(FieldView{parity, count});
  }

  Frame of(const Frame& frame) const { return count == 1 ? frame : frame.field(parity); }
  Alphas of(const Matte& matte) const { return {matte, parity, count}; }

  // This field's part of a blend of whole frames.
  Blend of(Blend blend) const {
    blend.to = of(blend.to);
    blend.alphas = of(blend.alphas.matte);
    if (auto* picture = std::get_if<Frame>(&blend.foreground)) *picture = of(*picture);
    if (auto* picture = std::get_if<Frame>(&blend.background)) *picture = of(*picture);
    return blend;
  }
};

inline void blend_fields(const Blend& blend, std::vector<Command>& commands) {
  FieldView::for_each(blend.to,
                      [&](const FieldView& field) { commands.emplace_back(field.of(blend)); });
}

}  // namespace cameo::vision
