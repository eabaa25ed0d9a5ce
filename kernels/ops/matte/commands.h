// The commands that make and improve masks.
#pragma once

#include <algorithm>

#include "kernels/core/matte.h"
#include "kernels/core/orientation.h"
#include "kernels/ops/command.h"

namespace cameo {

// The pixels of a frame that a model sees, and which way up.
struct Crop {
  int left = 0;
  int top = 0;
  Size size;
  Orientation orientation;

  // Maps from an upright grid that is stretched over the crop, to the frame.
  Affine to_frame(Size grid) const {
    return Affine::stretch(grid, orientation.turn(size))
        .then(orientation.to_stored(size))
        .then({.x0 = 1.0 * left, .y0 = 1.0 * top});
  }

  bool lies_in(Size frame) const;
  bool operator==(const Crop&) const = default;
};

// Output i covers `reach` to each side of i * step + start, among `count` samples that are `unit`
// long. Integers make every back end choose the same samples.
struct Footprints {
  int step;
  int start;
  int reach;
  int unit;
  int count;

  struct One {
    int begin;
    int end;
    int unit;

    int first() const { return begin / unit; }
    int last() const { return (end - 1) / unit; }
    // The weights from first() to last() add up to 1.
    float weight(int sample) const {
      const int covered = std::min(end, (sample + 1) * unit) - std::max(begin, sample * unit);
      return static_cast<float>(covered) / static_cast<float>(end - begin);
    }
  };

  One operator[](int index) const {
    const int centre = index * step + start;
    return {std::max(centre - reach, 0), std::min(centre + reach, count * unit), unit};
  }
};

// Stretches a crop, upright, into a tensor of (R, G, B, 0), each clipped to 0..1. An output is the
// mean of all that it covers, so shrinking does not alias. It covers one sample at least, which
// enlarges bilinearly, and both fields of an interlaced frame. The samples of a pyramid's level are
// means already, so there it covers half a sample less, which keeps the picture as sharp.
struct SampleArea {
  Frame frame;
  Crop crop;
  BufferPtr to;
  size_t to_offset = 0;
  Size size;
  float gain = 1;  // Multiplies R, G and B before they are clipped.
  int pitch = 0;   // Pixels from one of the tensor's rows to the next, if more than its width.

  bool reads_level() const { return frame.format->components[0].shift_x > 0; }
  int row_pixels() const { return std::max(pitch, size.width); }
  size_t bytes() const { return cell_bytes({row_pixels(), size.height}); }
  ColourMatrix matrix() const { return rgb_from_codes(*frame.format, frame.colorimetry, gain); }

  // The outputs are counted along the frame's own axes.
  Size stored_size() const { return crop.orientation.turn(size); }
  Footprints columns(int component) const;
  Footprints rows(int component) const;

  // Output (x, y) is the tensor's pixel origin + x * per_x + y * per_y.
  struct Placement {
    int origin, per_x, per_y;
  };
  Placement placement() const;

  void check() const;
  void inputs(const InputVisitor& visit) { visit(frame); }
};

// What DetectChanges keeps: Totals, and then (R, G, B, change) for each block of the picture.
struct Changes {
  struct Totals {
    uint32_t noise;
    uint32_t change;
    std::array<uint32_t, 2> padding;

    // Counts one block's change.
    void add(float amount);
    // Returns the largest change of a block that has not moved.
    float still(Size blocks) const;
    // Returns a value from 0 to 1, where 1 is a scene cut.
    float cut(Size blocks) const;
    // Returns 1 for a picture in which little moves, and 0 for a busy one.
    float calm(Size blocks) const;
  };

  BufferPtr buffer;
  Size blocks;

  static Size blocks_of(Size picture);
  size_t bytes() const { return sizeof(Totals) + cell_bytes(blocks); }
};

// Compares each block of a tensor of (R, G, B, 0) with a fading memory of it, so that slow motion
// adds up while noise does not.
struct DetectChanges {
  BufferPtr from;
  size_t from_offset = 0;
  Size size;
  Changes changes;
  bool first = false;  // Ignore what `changes` holds, and find none.

  // Returns how much of its remembered colour a block keeps after this change.
  static float kept(float change);

  void check() const;
  void inputs(const InputVisitor& visit) { visit(from); }
};

// Moves a mask towards the one before it, wherever the picture has stood still. Where it moves only
// slowly, the model's doubts are still held in a dead band. The blocks of `changes` are stretched
// over the masks.
struct TemporalFilter {
  Grid mask;
  Grid earlier;
  Changes changes;
  float hold = 0;  // The earlier mask's largest part in the result.
  Grid to;

  void check() const;
  void inputs(const InputVisitor& visit) { visit.all(mask.buffer, earlier.buffer, changes.buffer); }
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
  bool multiply = false;  // `to` is multiplied by the mask instead.

  // Returns what becomes of a pixel of `to`.
  float combine(float held, float drawn) const {
    if (first) return drawn;
    if (multiply) return held * drawn;
    if (pull <= 0) return held > drawn ? held : drawn;
    const float sure = (2 * held - 1) * (2 * held - 1);
    return held + (drawn - held) * pull * (1 - sure * sure);
  }

  // How many pixels of `to` one pixel of `from` spans, across and down. The mask's own edge is
  // anti-aliased over one pixel of `to`, so that rounding cannot flip a pixel on it.
  std::array<float, 2> edge_slopes() const;

  void check() const;
  void inputs(const InputVisitor& visit) { visit(from.buffer); }
};

// Takes the noise out of a tensor of (R, G, B, 0) over time. Each quad of `to` follows its colour
// slowly while the two differ by under `grain`, and at once from twice that. Its fourth value says
// how much of its past it has kept.
struct Denoise {
  Grid from;
  Grid to;
  float grain = 0;
  bool first = false;  // Ignore what `to` holds.

  void check() const;
  void inputs(const InputVisitor& visit) { visit(from.buffer); }
};

// Upsamples a mask into the tiles and alphas of a matte. Around each cell of `colours` it finds the
// linear function of colour that best tells person from background. An unsure pixel then takes that
// function of its own colour, as far as the two sides differ. That colour is denoised like the
// cells around it, or the camera's noise would shimmer along the outline.
struct Refine {
  // For each cell: a factor for each of three codes, a constant, and a factor for the mask's alpha.
  // Their sum is what the cell would add to an alpha.
  static constexpr int kTerms = 5;
  static constexpr int kTileCodes = 3 * Matte::kTile * Matte::kTile;

  Frame frame;
  Grid mask;
  Crop area;           // The mask is stretched over it, unturned. Beyond it is background.
  float strength = 0;  // From 0 to 1. At 0, the next four are not needed.
  // For each field, a result of Denoise that is stretched over the area. They have one size.
  std::array<Grid, 2> colours;
  // The denoised codes of the edge tiles, at the top of 16 bits: by tile, row, component and
  // column.
  BufferPtr codes;
  BufferPtr earlier_tiles;  // Those that `codes` was last written for, if any.
  BufferPtr scratch;        // Of scratch_bytes().
  Matte to;

  int fields() const { return frame.interlaced ? 2 : 1; }
  Frame field(int parity) const { return frame.interlaced ? frame.field(parity) : frame; }
  Size cells() const { return colours[0].size; }
  size_t scratch_bytes() const;
  size_t code_bytes() const { return sizeof(uint16_t) * kTileCodes * to.tile_count().area(); }
  float code_scale() const { return static_cast<float>(1 << (16 - frame.format->depth)); }

  // Maps from the area's pixels to a grid that is stretched over it.
  Axis across(Size grid) const { return Axis::stretch(grid.width, area.size.width); }
  Axis down(Size grid) const { return Axis::stretch(grid.height, area.size.height); }
  // Maps from a field's pixels to a component's samples.
  static Axis samples_x(const FrameInfo& field, int component);
  static Axis samples_y(const FrameInfo& field, int component);

  // The pixels of the mask that a column or a row of tiles reads. `last` is below `first` if there
  // are none.
  struct Reads {
    int first = 0;
    int last = -1;
    bool beyond = true;  // Some of the tiles' pixels lie outside the area.
  };
  Reads column_reads(int tile) const;
  Reads row_reads(int tile) const;

  void check() const;
  void inputs(const InputVisitor& visit) {
    visit(mask.buffer);
    if (strength <= 0) return;
    visit(frame);
    if (earlier_tiles) visit(earlier_tiles);
    for (int parity = 0; parity < fields(); ++parity) visit(colours[parity].buffer);
  }
};

#define CAMEO_MATTE_KERNELS(ROW) \
  ROW(JoinMask)                  \
  ROW(SampleArea) ROW(DetectChanges) ROW(TemporalFilter) ROW(Denoise) ROW(Refine)
CAMEO_MATTE_KERNELS(CAMEO_DECLARE_KERNEL)

}  // namespace cameo
