// The commands that mix a picture with a background. docs/blending.md explains them.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <variant>
#include <vector>

#include "kernels/core/matte.h"
#include "kernels/ops/command.h"

namespace cameo {

// Alphas and codes are mixed as numbers of 15 bits, so every back end gets the same result.
namespace fixed {

inline constexpr int kBits = 15;
inline constexpr int kWhole = (1 << kBits) - 1;
// An alpha this close to 0 or kWhole counts as that. It is just over half a code of 8 bits, so a
// pixel that an 8-bit mask calls sure is untouched by the other side.
inline constexpr int kSure = 68;

inline int scale(int value, int alpha) { return (value * alpha + (1 << (kBits - 1))) >> kBits; }
inline int lerp(int from, int to, int alpha) { return from + scale(to - from, alpha); }
inline int from_float(float alpha) {
  return std::min(static_cast<int>(clamp_unit(alpha) * (1 << kBits)), kWhole);
}
// Returns the bits that a code has left for its fraction.
inline int fraction_bits(const Format& format) { return kBits - format.depth; }

struct Tap {
  int first;
  int second;
  int weight;
};

// Axis::tap(), with the weight rounded down.
Tap tap(const Axis& axis, int index);

}  // namespace fixed

// The rows of a matte that belong to a frame, or to one of its fields.
struct Alphas {
  Matte matte;
  int first_row = 0;
  int row_step = 1;

  int row(int y) const { return first_row + y * row_step; }
  void check(Size frame) const;
  void inputs(const InputVisitor& visit) { visit.all(matte.tiles, matte.alphas); }
};

// Upsamples a mask bilinearly. A tile is an edge unless all the values that it reads are sure.
struct Upsample {
  Grid from;
  Matte to;
  Size extent;       // The pixels that the mask is stretched over, from the top left corner.
  int channels = 1;  // Floats for each of the mask's pixels. The last is the alpha.

  Axis axis_x() const { return Axis::stretch(from.size.width, extent.width); }
  Axis axis_y() const { return Axis::stretch(from.size.height, extent.height); }

  void check() const;
  void inputs(const InputVisitor& visit) { visit(from.buffer); }
};

// Makes a matte of a frame's first component, from its black to its white. A tile that is all one
// or the other may still be called an edge.
struct ReadKey {
  Frame from;
  Matte to;

  struct Ramp {
    static constexpr int kGainBits = 12;
    int black, span, gain;

    int operator()(int code) const {
      return (std::clamp(code - black, 0, span) * gain + (1 << (kGainBits - 1))) >> kGainBits;
    }
  };
  Ramp ramp() const;

  void check() const;
  void inputs(const InputVisitor& visit) { visit(from); }
};

// Gives each pixel the least, the largest or the mean of the alphas on a line through it. The edge
// of the picture repeats. A tile is an edge unless it comes out all 0 or all Matte::kFull.
struct FilterMatte {
  enum class Kind { least, largest, mean };
  static constexpr int kStep = 16;
  static constexpr int kFarthest = 1023 * kStep;  // A sum of alphas stays within 31 bits.

  Matte from, to;
  Kind kind = Kind::mean;
  int step_x = 0, step_y = 0;  // From one pixel of the line to the next: -2 to 2.
  // How far the line runs to each side, in kStep for a step. A part of a step lets the next two
  // pixels count by that part.
  int reach = 0;

  int whole() const { return reach / kStep; }
  int part() const { return reach % kStep; }
  int weights() const { return kStep + 2 * reach; }
  Size margin() const {
    return {std::abs(step_x) * (whole() + 1), std::abs(step_y) * (whole() + 1)};
  }

  void check() const;
  void inputs(const InputVisitor& visit) { visit.all(from.tiles, from.alphas); }
};

// Makes a level of a pyramid, from a progressive frame or from a finer level. Each sample is the
// mean of those that it covers, and a half rounds up.
struct Reduce {
  Frame from;
  Frame to;  // As allocate_frame() lays it out, on whole words.

  // Returns what `to` is, if each of its samples covers 1 << shift pixels each way.
  static FrameInfo result_of(FrameInfo from, int shift);
  int side() const { return 1 << to.format->components[0].shift_x; }

  void check() const;
  void inputs(const InputVisitor& visit) { visit(from); }
};

// A frame, reduced to four floats for each cell of its pixels.
struct LowResPlane {
  // A column of codes sums to 14 bits at most, and no cell lies across two tiles.
  static constexpr int kLongest = Matte::kTile;

  Grid grid;
  Size cell;           // Powers of two.
  bool smooth = true;  // Cells are upsampled bilinearly, and not repeated.

  static Size count(Size frame, Size cell) {
    return {divide_up(frame.width, cell.width), divide_up(frame.height, cell.height)};
  }

  // For a sample that starts at a pixel and covers 1 << shift. Downsample takes it to lie amid its
  // pixels. The way back does the same, so the blurred chroma keeps the frame's own siting.
  fixed::Tap tap_x(int x, int shift) const { return tap(x, shift, cell.width, grid.size.width); }
  fixed::Tap tap_y(int y, int shift) const { return tap(y, shift, cell.height, grid.size.height); }

  void check(Size frame) const;

  fixed::Tap tap(int pixel, int shift, int side, int cells) const {
    const int bits = std::countr_zero(static_cast<unsigned>(side)) + 1;
    const int wanted = smooth ? 2 * pixel + (1 << shift) - side : 2 * (pixel & -side);
    const int position = std::clamp(wanted, 0, (cells - 1) << bits);  // NOLINT(*Shift): side > 0.
    const int first = position >> bits;
    const int rest = position - (first << bits);
    return {first, first + std::min(rest, 1), rest << (fixed::kBits - bits)};
  }
};

// Averages the cells of a frame into (c0 * w, c1 * w, c2 * w, w), where w is the part of the cell
// that is inside the frame, times weight().
struct Downsample {
  static constexpr float kNearPerson = 1.0F / 256;
  static constexpr float kFloor = 1e-7F;

  Frame frame;  // It may be a level of a pyramid.
  std::optional<Alphas> people;
  LowResPlane to;

  // From the cell's largest alpha, and the largest value of the coarse mask that its pixels lie
  // between. The steep fall keeps a person's colours out, and the coarse mask adds a margin for
  // where the matte is wrong. The floor leaves a plain mean where no background is near.
  static float weight(float alpha, float coarse) {
    const auto steep = [](float value) {
      const float square = (1 - value) * (1 - value);
      return square * square * square * square;
    };
    return steep(alpha) * (steep(coarse) * (1 - kNearPerson) + kNearPerson) + kFloor;
  }

  void check() const;
  void inputs(const InputVisitor& visit) {
    visit(frame);
    if (!people) return;
    people->inputs(visit);
    visit(people->matte.coarse.buffer);
  }
};

struct Gaussian {
  float sigma = 0;

  int radius() const;
  // Tap t weighs peak() * exp(t * t * falloff()), and all of them 1.
  float falloff() const;
  float peak() const;
};

// Blurs weighted cells in place, and divides their colours by the blurred weight. Nothing lies
// beyond the edges, so borders keep their brightness.
struct Blur {
  Grid cells;
  BufferPtr scratch;      // As large as the cells.
  Gaussian across, down;  // In cells.

  void check() const;
  void inputs(const InputVisitor& /*visit*/) {}
};

// Gives each weighted cell the mean colour and the whole weight of its block, in place.
struct Mosaic {
  Grid cells;
  BufferPtr scratch;  // As large as the cells.
  Size block;         // In cells.

  void check() const;
  void inputs(const InputVisitor& /*visit*/) {}
};

// to = background + (foreground - background) * kept(alpha). A sample that covers several pixels
// takes their mean, or the first one's where it is sited there.
struct Blend {
  Frame to;  // On a GPU, its offsets and strides are multiples of 4.
  Alphas alphas;
  // Pictures have the format and size of `to`, and the foreground may be `to` itself.
  std::variant<Frame, Codes> foreground;
  std::variant<Frame, Codes, LowResPlane> background;

  bool invert = false;           // The matte marks the background.
  int boost = 0;                 // The matte's alpha is doubled this many times, up to the whole.
  int strength = fixed::kWhole;  // Then it is scaled by this.
  bool keep_alpha = false;       // The alpha channel is the foreground's. A LowResPlane needs this.
  // Only alpha is mixed. Colour is the foreground's, unless none of the sample's pixels is kept.
  bool straight = false;

  int kept(int matte_alpha) const {
    int alpha = matte_alpha >> 1;
    alpha = alpha <= fixed::kSure ? 0 : alpha;
    alpha = alpha >= fixed::kWhole - fixed::kSure ? fixed::kWhole : alpha;
    alpha = std::min(alpha << boost, fixed::kWhole);
    if (strength != fixed::kWhole) alpha = fixed::scale(alpha, strength);
    return invert ? fixed::kWhole - alpha : alpha;
  }
  bool averages_x() const { return straight || !to.colorimetry.cosited_x; }
  bool averages_y() const { return straight || !to.colorimetry.cosited_y; }

  void check() const;
  void inputs(const InputVisitor& visit) {
    alphas.inputs(visit);
    if (auto* picture = std::get_if<Frame>(&foreground)) visit(*picture);
    if (auto* picture = std::get_if<Frame>(&background)) visit(*picture);
    if (auto* cells = std::get_if<LowResPlane>(&background)) visit(cells->grid.buffer);
  }
};

// The pixels of a source that are shown, along one axis.
struct Interval {
  double start;
  double length;
};

// Which samples of one frame make each sample of another, and with what weights.
struct Resampling {
  static constexpr int kWeightBits = 9;
  static constexpr int kIndexShift = 16;
  static constexpr uint32_t kWeightMask = (1U << kIndexShift) - 1;

  // Tap t of sample i is entry offset + t * pitch + i: the source's index above, and its weight
  // below. Indices never fall as t rises. The last sample repeats, once at least, up to the pitch.
  struct Filter {
    int offset = 0;
    int taps = 0;
    int pitch = 0;           // A multiple of 16.
    bool upsamples = false;  // The indices of a tap rise by 0 or 1 from sample to sample.
    bool copies = false;     // Sample i is the source's sample i.
  };

  // Stretches these pixels of `from` over `to`. Between two interlaced frames, it keeps the fields
  // apart.
  static std::shared_ptr<const Resampling> of(const FrameInfo& from, Interval across, Interval down,
                                              const FrameInfo& to);

  // Subsampled chroma has filters of its own.
  static int kind_of(const Component& component) { return component.shift_x | component.shift_y; }

  FrameInfo from, to;
  // By the kind_of() the target's component, and then of the source's.
  std::array<std::array<Filter, 2>, 2> across, down;
  // They start with the offset, taps and pitch of each of those filters, for shaders.
  static constexpr int kHeader = 3 * 8;
  std::vector<uint32_t> entries;

  const uint32_t* taps(const Filter& filter, int tap) const {
    return &entries[filter.offset + static_cast<size_t>(tap) * filter.pitch];
  }
};

// Scales a frame into another format and colorimetry: down the columns, rounding to 15 bits, then
// along the rows, and last through matrix().
struct Convert {
  enum class Alpha {
    keep,
    multiply,  // Colour falls to black with alpha, which stays.
    flatten,   // The same, and alpha becomes opaque.
  };

  Frame from;
  Frame to;  // On a GPU, its offsets and strides are multiples of 4.
  std::shared_ptr<const Resampling> resampling;
  BufferPtr entries;  // A copy of the resampling's, for a GPU.
  Alpha alpha = Alpha::keep;

  // Returns whether a code means the same in both frames.
  bool keeps_codes() const;
  // Each row gives a code of `to` from (code 0, code 1, code 2, 1) of `from`.
  ColourMatrix matrix() const;
  // Colours stay this far from either end of the codes, which limited range reserves.
  int margin() const;
  bool multiplies() const { return alpha != Alpha::keep && from.format->has_alpha; }
  bool copies_alpha() const {
    return alpha != Alpha::flatten && from.format->has_alpha && to.format->has_alpha;
  }

  void check() const;
  void inputs(const InputVisitor& visit) { visit.all(from, entries); }
};

#define CAMEO_COMPOSITE_KERNELS(ROW) \
  ROW(Upsample)                      \
  ROW(ReadKey)                       \
  ROW(FilterMatte) ROW(Reduce) ROW(Downsample) ROW(Blur) ROW(Mosaic) ROW(Blend) ROW(Convert)
CAMEO_COMPOSITE_KERNELS(CAMEO_DECLARE_KERNEL)

}  // namespace cameo
