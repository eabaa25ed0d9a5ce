// The work that vision code can ask of any back end. kernels/reference/ defines each result.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "kernels/core/frame.h"

namespace cameo {

// A compiled Plan. It runs only on the back end that compiled it.
class Program : Pinned {
 public:
  explicit Program(BufferPtr arena) : arena_(std::move(arena)) {}
  virtual ~Program() = default;

  const BufferPtr& arena() const { return arena_; }

 private:
  BufferPtr arena_;
};

struct RunProgram {
  std::shared_ptr<Program> program;
};

struct CopyBytes {
  BufferPtr from;
  size_t from_offset = 0;
  BufferPtr to;
  size_t size = 0;
  size_t to_offset = 0;
};

// Copies a frame into another layout.
struct CopyFrame {
  Frame from;
  Frame to;  // On a GPU, its offsets and strides are multiples of 4.
};

// Stretches a frame bilinearly into a tensor of (R, G, B, 0), each clipped to 0..1.
struct Sample {
  Frame frame;
  BufferPtr to;
  size_t to_offset = 0;
  Size size;

  Axis axis_x(int component) const;
  Axis axis_y(int component) const;
};

// Samples any region of a frame bilinearly, into a tensor of (R, G, B, 0). Each is clipped to 0..1
// and then stretched to low..1.
struct SampleRegion {
  Frame frame;
  BufferPtr to;
  size_t to_offset = 0;
  Size size;
  Affine to_frame;
  bool black_border = false;  // Otherwise the frame's edge repeats.
  float low = 0;

  // From the tensor's pixel indices to a component's sample indices.
  Affine to_samples(int component) const;
};

// Moves each point to the centre of the heat around it. A point is five floats, of which the first
// two are x and y. It stays if it is off the map, or if no cell near it reaches a probability of
// 0.5.
struct RefinePoints {
  static constexpr int kPointFloats = 5;
  static constexpr int kReach = 3;  // Cells to each side.

  BufferPtr points;  // They start the buffer.
  int count = 0;
  BufferPtr heat;  // Logits by row, column and point.
  size_t heat_offset = 0;
  Size heat_size;
  float cell = 1;  // A cell's size in the points' units.

  size_t points_bytes() const { return sizeof(float) * kPointFloats * count; }
  size_t heat_bytes() const { return sizeof(float) * heat_size.area() * count; }
};

// Draws a mask into `to`, keeping the larger value. Beyond the mask's edges it draws 0.
struct JoinMask {
  Grid from;
  Grid to;
  Affine to_source;    // From pixels of `to` to pixels of `from`.
  bool first = false;  // Ignore what `to` holds.
  // If this is above 0, `from` is an earlier mask, and `to` moves towards it by this much where
  // `to` is 0.5. The pull falls to nothing at 0 and 1, so sure pixels never trail.
  float pull = 0;

  // What becomes of a pixel of `to`.
  float combine(float held, float drawn) const {
    if (first) return drawn;
    if (pull <= 0) return held > drawn ? held : drawn;
    const float sure = (2 * held - 1) * (2 * held - 1);
    return held + (drawn - held) * pull * (1 - sure * sure);
  }

  // How many pixels of `to` one pixel of `from` spans, across and down. The mask's own edge is
  // anti-aliased over one pixel of `to`, so that rounding cannot flip a pixel on it.
  std::array<float, 2> edge_slopes() const;
};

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
};

// A line with round ends, in pixels of the frame.
struct Stroke {
  float x0, y0, x1, y1;
  float radius;
  float opacity;
  Codes colour;

  // The stroke's share of a sample that is centred at (x, y) and is `width` pixels wide.
  float cover(float x, float y, float width) const;
};

// Draws anti-aliased strokes into a frame, in order, rounding after each.
struct Draw {
  static constexpr float kFarthest = 4 * kMaxSide;  // No coordinate or radius is larger.

  Frame to;  // On a GPU, its offsets and strides are multiples of 4.
  std::vector<Stroke> strokes;
};

using Command = std::variant<RunProgram, CopyBytes, CopyFrame, Sample, SampleRegion, RefinePoints,
                             JoinMask, Shrink, Blur, Blend, Draw>;

// These gain nothing from vectors, so the CPU shares the reference's definition.
void copy_bytes(const CopyBytes& copy);
void refine_points(const RefinePoints& refine);

// Throws unless the command stays inside its buffers.
void check(const Command& command);

inline size_t mask_bytes(Size size) { return static_cast<size_t>(size.area()) * sizeof(float); }
inline size_t cell_bytes(Size size) { return 4 * mask_bytes(size); }

inline Size cells_of(Size frame, int cell) {
  return {divide_up(frame.width, cell), divide_up(frame.height, cell)};
}

}  // namespace cameo
