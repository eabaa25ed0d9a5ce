// The commands that mix a picture with a background.
#pragma once

#include <variant>

#include "kernels/core/commands/bounds.h"

namespace cameo {

inline Size cells_of(Size frame, int cell) {
  return {divide_up(frame.width, cell), divide_up(frame.height, cell)};
}

// Averages square cells of a frame into (c0 * w, c1 * w, c2 * w, w), where w says how surely the
// cell is background. `mask` is stretched over the frame.
struct Shrink {
  // The sum of a cell's codes fits 16 bits.
  static constexpr int kMaxCell = 16;

  Frame frame;
  Grid mask;
  int cell = 1;  // A power of two.
  Grid to;

  // The weight of a cell in which a person's share is at most `share`. The steep fall keeps the
  // person's colours out of the blur. The floor leaves a plain blur where no background is near.
  static float weight(float share) {
    const float square = (1 - share) * (1 - share);
    return square * square * square * square + 1e-5F;
  }

  void check() const;
  void inputs(const InputVisitor& visit) {
    visit(frame);
    visit(mask.buffer);
  }
};

// A Gaussian blur of weighted cells, in place, and then the division by their weight. Nothing lies
// beyond the edges, so borders keep their brightness.
struct Blur {
  Grid cells;
  BufferPtr scratch;  // As large as the cells.
  float sigma = 0;    // In cells.

  int radius() const;
  // Tap t weighs exp(t * t * falloff()).
  float falloff() const;

  void check() const;
  void inputs(const InputVisitor& /*visit*/) {}
};

// to = background + (foreground - background) * mask, with `mask` stretched over the frame.
struct Blend {
  // Over a picture, shares within 1/256 of 0 or 1 count as 0 or 1, so that a pixel which an 8-bit
  // mask calls sure is untouched by the other side.
  static constexpr float kContrast = 1 + 1.0F / 128;

  Frame to;  // On a GPU, its offsets and strides are multiples of 4.
  Grid mask;
  // A picture with the FrameInfo of `to`, or a colour.
  std::variant<Frame, Codes> foreground;
  // Blurred cells of `cell` pixels, which leave the foreground's alpha as it is, or a colour.
  std::variant<Grid, Codes> background;
  int cell = 1;
  // If this is above 0, a picture keeps its background and its alpha, and its people take this
  // much of the colour.
  float tint = 0;

  // From the groups of a plane's row, for one byte of the group, or from the plane's rows.
  Axis mask_x(const PlaneLayout& layout, int byte) const;
  Axis mask_y(const PlaneLayout& layout) const;
  Axis cells_x(const PlaneLayout& layout, int byte) const;
  Axis cells_y(const PlaneLayout& layout) const;

  void check() const;
  void inputs(const InputVisitor& visit) {
    visit(mask.buffer);
    if (auto* picture = std::get_if<Frame>(&foreground)) visit(*picture);
    if (auto* cells = std::get_if<Grid>(&background)) visit(cells->buffer);
  }
};

using CompositeCommand = std::variant<Shrink, Blur, Blend>;

}  // namespace cameo
