#include "kernels/vision/composite/refiner.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cameo::vision {
namespace {

// How many of the frame's pixels lie along one pixel of the finest mask. 0 without a mask.
double finest_pixel(std::span<const Mask> masks) {
  double finest = 0;
  for (const Mask& mask : masks) {
    const Affine& m = mask.to_frame;
    if (!m.inverse()) continue;
    const double side = std::sqrt(std::abs(m.xx * m.yy - m.xy * m.yx));
    finest = finest == 0 ? side : std::min(finest, side);
  }
  return finest;
}

// A model that saw nearly every pixel knows better than their colours do.
float strength_for(double mask_pixel) {
  constexpr double kUseless = 1.5;
  constexpr double kUseful = 3;
  return clamp_unit(static_cast<float>((mask_pixel - kUseless) / (kUseful - kUseless)));
}

// The whole pixels of the frame that a mask is simply stretched over, if it is, and is upsampled.
std::optional<Crop> area_of(const Mask& mask, Size frame) {
  const Affine& m = mask.to_frame;
  if (!m.inverse() || m.xx < 0.5 || m.yy < 0.5) return std::nullopt;
  const auto whole = [](double value) {
    return static_cast<int>(std::lround(std::clamp(value, -1.0, kMaxSide + 1.0)));
  };
  const Size size = mask.grid.size;
  const Crop area{whole(m.x0), whole(m.y0), {whole(m.xx * size.width), whole(m.yy * size.height)}};
  const bool fits =
      area.lies_in(frame) &&
      m.then({.x0 = -1.0 * area.left, .y0 = -1.0 * area.top}).stretches(size, area.size);
  return fits ? std::optional(area) : std::nullopt;
}

}  // namespace

Matte Refiner::refine(const Pyramid& frame, std::span<const Mask> masks,
                      std::vector<Command>& commands) {
  const double mask_pixel = finest_pixel(masks);
  Refine refine{.frame = frame, .strength = strength_for(mask_pixel)};
  Matte& matte = refine.to;
  matte.size = frame.size;
  std::swap(tiles_, earlier_tiles_);
  matte.tiles = tiles_.reserve(backend_, matte.tile_bytes());
  matte.alphas = alphas_.reserve(backend_, matte.alpha_bytes());
  take_masks(masks, refine, commands);
  if (refine.strength > 0) {
    add_colours(frame, mask_pixel, refine, commands);
  } else {
    denoised_.reset();
  }
  commands.emplace_back(refine);
  return matte;
}

// A zoomed mask is read where it lies, so that it is resampled only once.
void Refiner::take_masks(std::span<const Mask> masks, Refine& refine,
                         std::vector<Command>& commands) {
  const Size frame = refine.frame.size;
  const auto area = masks.size() == 1 ? area_of(masks[0], frame) : std::nullopt;
  if (!area || area->size == frame) {
    refine.mask = refine.to.coarse = union_.stretched(masks, frame, commands);
    refine.area.size = frame;
    return;
  }
  refine.mask = masks[0].grid;
  refine.area = *area;
  constexpr double kLongestCoarseSide = 256;  // As fine as a mask of the whole frame.
  const Size size = scaled_down(frame, kLongestCoarseSide / std::max(frame.width, frame.height));
  refine.to.coarse = {coarse_.reserve(backend_, mask_bytes(size)), size};
  join_masks(masks, frame, refine.to.coarse, commands);
}

void Refiner::add_colours(const Pyramid& frame, double mask_pixel, Refine& refine,
                          std::vector<Command>& commands) {
  // Cells of two mask pixels make the windows as wide as a model's doubt. The limits bound the
  // cells' memory, and a shader's loop over one of them.
  constexpr double kMostCells = 2048;
  constexpr double kLargestCell = 64;
  const Crop& area = refine.area;
  const double cell = std::clamp(
      2 * mask_pixel, std::max(area.size.width, area.size.height) / kMostCells, kLargestCell);
  const Size cells = scaled_down(area.size, 1 / cell);
  const Geometry layout{refine.frame, area, cells};
  const bool first = std::exchange(denoised_, layout) != layout;
  // A cell allows for three times a noise of eight codes, which its mean divides by its side, and
  // for one code at least. An edge of 50 codes then trails by under a pixel.
  constexpr double kPixelGrain = 0.09;
  constexpr double kLeastGrain = 0.004;
  const auto grain = static_cast<float>(std::max(kPixelGrain / cell, kLeastGrain));
  // The size follows the crop from frame to frame, so the memory grows in steps.
  const size_t bytes = std::bit_ceil(cell_bytes(cells));
  const Grid sampled{sampled_.reserve(backend_, bytes), cells};
  for (int parity = 0; parity < refine.fields(); ++parity) {
    const Frame field = frame.interlaced ? frame.field(parity) : frame.level_for(area, cells);
    Crop crop = area;
    crop.top = std::min(area.top / refine.fields(), field.size.height - 1);
    crop.size.height =
        std::clamp(area.size.height / refine.fields(), 1, field.size.height - crop.top);
    refine.colours[parity] = {colours_[parity].reserve(backend_, bytes), cells};
    commands.emplace_back(SampleArea{field, crop, sampled.buffer, 0, cells});
    commands.emplace_back(Denoise{sampled, refine.colours[parity], grain, first});
  }
  refine.codes = codes_.reserve(backend_, refine.code_bytes());
  if (!first) refine.earlier_tiles = earlier_tiles_.reserve(backend_, refine.to.tile_bytes());
  refine.scratch = scratch_.reserve(backend_, std::bit_ceil(refine.scratch_bytes()));
}

}  // namespace cameo::vision
