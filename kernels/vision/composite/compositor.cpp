#include "kernels/vision/composite/compositor.h"
#include "kernels/ops/frames/commands.h"

#include <algorithm>
#include <numbers>
#include <utility>

namespace cameo::vision {
namespace {

constexpr double kNominalLines = 1080;
constexpr uint32_t kWhite = 0xffffffff;
constexpr uint32_t kBlack = 0xff000000;
constexpr uint32_t kTransparent = 0;

// An outside key is scaled into this, so that one of 10 bits keeps them.
constexpr Format kKeyFormat{
    "key", Family::gray, false, 1, {{{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}}, Packing::low_bits, 10};

double in_rows(double nominal, const FrameInfo& picture) {
  return nominal * picture.size.height / kNominalLines;
}

// Returns it in rows. Hidden people are widened, until the whole feather lies outside them: it is a
// square, whose corners reach further than its sides.
double choke_of(const Effect& effect, const FrameInfo& frame) {
  if (!effect.hides_people()) return in_rows(effect.choke, frame);
  const double feather =
      effect.feather > 0 ? std::numbers::sqrt2 * (in_rows(effect.feather, frame) + 2) : 0;
  return in_rows(std::min(effect.choke, 0.0), frame) - feather;
}

Codes codes_in(const FrameInfo& frame, uint32_t argb) {
  return encode_colour(argb, *frame.format, frame.colorimetry);
}

// An output has the frame's fields, whatever its own buffer says so far.
Frame with_fields_of(const FrameInfo& frame, Frame output) {
  output.interlaced = frame.interlaced;
  output.first_field = frame.first_field;
  return output;
}

bool same_codes(const FrameInfo& a, const FrameInfo& b) {
  return a.format == b.format && a.colorimetry == b.colorimetry;
}

bool anybody(const People& people) {
  return people.key || people.cover ||
         std::any_of(people.masks.begin(), people.masks.end(),
                     [](const Mask& mask) { return mask.to_frame.inverse().has_value(); });
}

bool is_true_alpha(const People& people) {
  return !people.key && !people.cover && people.masks.size() == 1 && people.masks[0].foreground;
}

bool refines(const People& people, const Effect& effect) {
  return effect.refine && !people.masks.empty() && !people.key && !people.cover &&
         !is_true_alpha(people);
}

bool reads_levels(const People& people, const Effect& effect) {
  return !effect.bypass &&
         (refines(people, effect) || effect.mode == Mode::blur || effect.mode == Mode::pixelate);
}

// A key is a fraction and no light, so its white is the full scale in HDR too.
Blend white_on_black(Blend blend, Frame to, KeyRange range) {
  to.colorimetry.space = {};
  if (range != KeyRange::automatic) to.colorimetry.full_range = range == KeyRange::full;
  blend.foreground = codes_in(to, kWhite);
  blend.background = codes_in(to, kBlack);
  blend.to = std::move(to);
  return blend;
}

}  // namespace

Compositor::Compositor(Backend& backend)
    : backend_(backend),
      nobody_(empty_mask(backend)),
      pyramids_(backend),
      masks_(backend),
      boxes_(backend),
      refiner_(backend),
      shaper_(backend),
      defringer_(backend),
      matte_(backend),
      spill_(backend),
      reduction_(backend),
      fill_converter_(backend, Fit::stretch),
      key_scaler_(backend, Fit::stretch),
      background_converter_(backend, Fit::cover) {}

void Compositor::set_background(std::optional<Frame> picture) {
  background_ = std::move(picture);
  fitted_background_.reset();
}

void Compositor::composite(const Pyramid& input, const People& people, const Effect& effect,
                           const Outputs& to) {
  Commands commands;
  const Pyramid frame = reads_levels(people, effect) ? pyramids_.complete(input, commands) : input;
  const Frame fill = with_fields_of(frame, to.fill);
  Blend blend{.to = fill, .foreground = frame, .background = codes_in(fill, effect.color)};
  // To keep everything is to hide the people of an empty mask.
  const bool keep_all = effect.bypass || people.show_all;
  const bool masked = !keep_all && anybody(people);
  blend.invert = keep_all || (masked && (effect.invert || (people.cover && effect.hides_people())));
  if (masked) {
    blend.alphas.matte =
        shaper_.shape(matte_of(frame, people, refines(people, effect), commands), frame,
                      choke_of(effect, frame), in_rows(effect.feather, frame), commands);
  } else if (!effect.bypass || to.key) {
    blend.alphas.matte = matte_.upsampled(nobody_, frame.size, commands);
  }

  if (to.key) {
    blend_fields(white_on_black(blend, with_fields_of(frame, *to.key), effect.key_range), commands);
  }
  const bool removes_background =
      effect.mode == Mode::color || effect.mode == Mode::replace || effect.mode == Mode::alpha;
  if (removes_background && masked && !blend.invert && is_true_alpha(people)) {
    const Frame clean = defringer_.defringe(frame, people.masks[0], commands);
    blend.foreground = clean;
    draw_fill(clean, effect, std::move(blend), commands);
  } else if (!effect.bypass) {
    draw_fill(frame, effect, std::move(blend), commands);
  } else if (!same_codes(frame, fill)) {
    fill_converter_.convert(frame, fill, Convert::Alpha::keep, commands);
  } else if (fill.planes[0].buffer != frame.planes[0].buffer) {
    commands.emplace_back(CopyFrame{frame, fill});
  }
  try {
    backend_.submit(commands);
  } catch (...) {
    fitted_background_.reset();  // Its conversion may have been among the commands.
    throw;
  }
}

Matte Compositor::matte_of(const Pyramid& frame, const People& people, bool refine,
                           Commands& commands) {
  if (refine) return refiner_.refine(frame, people.masks, commands);
  if (people.cover) {
    std::vector<Mask> all(people.masks.begin(), people.masks.end());
    all.push_back(boxes_.draw(*people.cover, frame.size));
    return matte_.upsampled(masks_.stretched(all, frame.size, commands), frame.size, commands);
  }
  if (!people.key) {
    const Grid mask = masks_.stretched(people.masks, frame.size, commands);
    return matte_.upsampled(mask, frame.size, commands);
  }
  Frame key = *people.key;
  if (key.size != frame.size || key.format->family == Family::rgb) {
    const Colorimetry luma{key.colorimetry.kr, key.colorimetry.kb};
    const Frame scaled = allocate_frame({&kKeyFormat, frame.size, luma, 1, frame.interlaced},
                                        key_memory_.allocator(backend_));
    key_scaler_.scale(key, scaled, Convert::Alpha::keep, commands);
    key = scaled;
  }
  Matte matte = matte_.reserve(frame.size, nobody_);
  commands.emplace_back(ReadKey{key, matte});
  return matte;
}

void Compositor::draw_fill(const Pyramid& frame, const Effect& effect, Blend blend,
                           Commands& commands) {
  if (effect.mode == Mode::blur || effect.mode == Mode::pixelate) {
    obscure(frame, effect, std::move(blend), commands);
  } else if (effect.mode == Mode::replace && background_) {
    replace(*background_, effect, std::move(blend), commands);
  } else if (effect.mode == Mode::alpha) {
    cut_out(frame, effect, std::move(blend), commands);
  } else if (effect.mode == Mode::mask) {
    blend_fields(white_on_black(blend, blend.to, KeyRange::automatic), commands);
  } else {
    blend_fields(blend, commands);
  }
}

void Compositor::obscure(const Pyramid& frame, const Effect& effect, Blend blend,
                         Commands& commands) {
  blend.keep_alpha = true;
  // A soft outline would show a sharp, faint person. So an alpha of a quarter hides them wholly,
  // and their colours run into the scene's, which leaves no silhouette.
  if (blend.invert) blend.boost = 2;
  FieldView::for_each(frame, [&](const FieldView& field) {
    Blend part = field.of(blend);
    const Pyramid picture = frame.interlaced ? Pyramid(field.of(frame)) : frame;
    const auto people = blend.invert ? std::nullopt : std::optional(part.alphas);
    // Both fields get the same lengths, even if one has a row more.
    const double rows = in_rows(1, frame) / field.count;
    part.background =
        effect.mode == Mode::blur
            ? reduction_.blurred(picture, people, effect.blur_sigma * rows, commands)
            : reduction_.pixelated(picture, people, effect.pixel_size * rows, commands);
    commands.emplace_back(std::move(part));
  });
}

void Compositor::replace(const Frame& picture, const Effect& effect, Blend blend,
                         Commands& commands) {
  const FrameInfo& wanted = blend.to;
  if (!fitted_background_ || wanted != *fitted_background_) {
    const bool at_hand = picture.planes[0].buffer->gpu() == backend_.gpu();
    if (wanted == picture && !picture.format->has_alpha && at_hand) {
      fitted_background_ = picture;
    } else {
      const Frame fitted = allocate_frame(wanted, background_memory_.allocator(backend_));
      background_converter_.convert(picture, fitted, Convert::Alpha::flatten, commands);
      fitted_background_ = fitted;
    }
  }
  if (effect.light_wrap > 0 && !blend.invert) {
    wrap_light(*fitted_background_, effect.light_wrap, blend, commands);
  }
  blend.background = *fitted_background_;
  blend_fields(blend, commands);
}

// The blur of the visible background gives both the light and, in its weight, how much of it is
// near each pixel. The frame is tinted with it into the output, which becomes the foreground.
void Compositor::wrap_light(const Frame& background, double strength, Blend& blend,
                            Commands& commands) {
  constexpr double kReach = 12;      // In pixels of a 1080-line frame.
  constexpr double kLeastReach = 3;  // It makes cells of two rows, one for each field.
  Alphas people = blend.alphas;
  people.matte.coarse = nobody_;
  LowResPlane light = reduction_.blurred(
      background, people, std::max(in_rows(kReach, background), kLeastReach), commands);

  const Matte nearness = spill_.reserve(background.size, nobody_);
  const Size extent{light.grid.size.width * light.cell.width,
                    light.grid.size.height * light.cell.height};
  commands.emplace_back(Upsample{light.grid, nearness, extent, 4});
  if (blend.to.interlaced) light.cell.height /= 2;
  blend_fields({.to = blend.to,
                .alphas = {nearness},
                .foreground = blend.foreground,
                .background = light,
                .invert = true,
                .boost = 1,  // Half of what surrounds a straight outline is background.
                .strength = fixed::from_float(static_cast<float>(strength)),
                .keep_alpha = true},
               commands);
  blend.foreground = blend.to;
}

void Compositor::cut_out(const Frame& frame, const Effect& effect, Blend blend,
                         Commands& commands) {
  if (!same_codes(frame, blend.to) || (effect.premultiply && frame.format->has_alpha)) {
    fill_converter_.convert(frame, blend.to,
                            effect.premultiply ? Convert::Alpha::multiply : Convert::Alpha::keep,
                            commands);
    blend.foreground = blend.to;
  }
  blend.background = codes_in(blend.to, kTransparent);
  blend.straight = !effect.premultiply;
  blend_fields(blend, commands);
}

}  // namespace cameo::vision
