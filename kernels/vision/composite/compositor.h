// Keeps the people in a frame and hides the rest.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/vision/common/converter.h"
#include "kernels/vision/composite/cover.h"
#include "kernels/vision/composite/defringer.h"
#include "kernels/vision/composite/edge_shaper.h"
#include "kernels/vision/composite/mattes.h"
#include "kernels/vision/composite/reduction.h"
#include "kernels/vision/composite/refiner.h"

namespace cameo::vision {

// What becomes of the part of the picture that is not kept. The numbers are public.
enum class Mode {
  blur,      // A Gaussian, into which the kept part does not bleed.
  color,     // Effect::color.
  mask,      // Black, and the kept part white. The output may have any format.
  replace,   // The background picture, or Effect::color while there is none.
  pixelate,  // Square blocks, each of its mean colour.
  // Transparent: the alpha that is kept, times the frame's own alpha, becomes the output's alpha,
  // and colour under alpha 0 is black. The output may have any format and colorimetry. One without
  // alpha gets the same colours, which makes it the fill for a key.
  alpha,
};

// The codes of a key output's black and white.
enum class KeyRange {
  automatic,  // Those of its colorimetry.
  limited,    // 16 and 235, or 64 and 940.
  full,       // 0 and 255, or 0 and 1023.
};

struct Effect {
  Mode mode = Mode::blur;
  double blur_sigma = 12;  // In pixels of a 1080-line frame.
  uint32_t color = 0xff00ff00;
  double pixel_size = 32;  // A block's height, in pixels of a 1080-line frame.
  // 0 to 1: how much of the background's light spills over the people's outline, in
  // Mode::replace without `invert`.
  double light_wrap = 0;
  // Both are in pixels of a 1080-line frame. One trims the people's outline, or widens it if it is
  // negative, and the other softens it by this much to each side. Neither uncovers hidden people.
  double choke = 0;
  double feather = 0;
  bool refine = true;        // Fits masks to the picture's edges.
  bool invert = false;       // Keeps the scene and hides the people.
  bool premultiply = false;  // Mode::alpha multiplies colour by alpha.
  // The fill is the frame in every mode, bit for bit if their formats are the same. An alpha that
  // the frame lacks is opaque, and the key is white.
  bool bypass = false;
  KeyRange key_range = KeyRange::automatic;
  Target target = Target::people;

  // Returns whether the effect covers the people, which calls for more than their exact outline.
  bool hides_people() const {
    return (invert || target == Target::faces) && mode != Mode::mask && mode != Mode::alpha;
  }
};

// Where the people are. With no masks, key or cover nothing is kept, with Effect::invert too.
struct People {
  std::span<const Mask> masks;  // Their union.
  // Takes the place of masks and cover, and is not refined. It has any size and format, and is
  // stretched over the frame. Its luma is the alpha, from the black to the white of its own
  // colorimetry.
  std::optional<Frame> key;
  // Keeps the whole picture, whatever the above and Effect::invert say.
  bool show_all = false;
  // Boxes that join the masks, as fractions of the frame. With a cover, nothing is refined.
  std::optional<std::vector<Box>> cover;
};

// Both have the frame's size. On a GPU, their offsets and strides are multiples of 4.
struct Outputs {
  // But for Mode::mask and Mode::alpha, it has the frame's format and colorimetry, and on the CPU
  // it may be the frame itself.
  Frame fill;
  // The alpha that is kept, from black to white, in every mode. It has any format.
  std::optional<Frame> key;
};

class Compositor {
 public:
  explicit Compositor(Backend& backend);

  // The picture of Mode::replace, of any format, size, pixel aspect and colorimetry. It is scaled
  // to cover the frame, about its centre, and its alpha is flattened over black. The compositor
  // holds its buffers until the next call, and converts it once, so call this only for a new one.
  void set_background(std::optional<Frame> picture);

  // Makes one submission. It makes the frame's levels too, if it needs them and they are missing.
  void composite(const Pyramid& input, const People& people, const Effect& effect,
                 const Outputs& to);

 private:
  using Commands = std::vector<Command>;

  Matte matte_of(const Pyramid& frame, const People& people, bool refine, Commands& commands);
  // Each takes a blend of the frame over a colour, and adds what its mode makes of it.
  void draw_fill(const Pyramid& frame, const Effect& effect, Blend blend, Commands& commands);
  void obscure(const Pyramid& frame, const Effect& effect, Blend blend, Commands& commands);
  void replace(const Frame& picture, const Effect& effect, Blend blend, Commands& commands);
  void cut_out(const Frame& frame, const Effect& effect, Blend blend, Commands& commands);
  void wrap_light(const Frame& background, double strength, Blend& blend, Commands& commands);

  Backend& backend_;
  Grid nobody_;
  PyramidMaker pyramids_;
  MaskUnion masks_;
  BoxMask boxes_;
  Refiner refiner_;
  EdgeShaper shaper_;
  Defringer defringer_;
  MatteMemory matte_, spill_;
  Reduction reduction_;
  Converter fill_converter_;
  Scaler key_scaler_;
  Converter background_converter_;
  WorkingMemory key_memory_, background_memory_;
  std::optional<Frame> background_;
  std::optional<Frame> fitted_background_;
};

}  // namespace cameo::vision
