#include "kernels/ops/composite/commands.h"

#include <cmath>

#include "kernels/core/error.h"

namespace cameo {
namespace {

void check_matte_memory(const Matte& matte) {
  require(matte.size.within_limits(), "a matte has no legal size");
  check_range(matte.tiles, 0, matte.tile_bytes());
  check_range(matte.alphas, 0, matte.alpha_bytes());
}

void check_in_place(const Grid& cells, const BufferPtr& scratch) {
  require(cells.size.within_limits(), "cells have no legal size");
  check_range(cells.buffer, 0, cell_bytes(cells.size));
  check_range(scratch, 0, cell_bytes(cells.size));
}

void check_side(const Frame* picture, const Frame& to) {
  if (picture == nullptr) return;
  picture->check();
  require(picture->format == to.format && picture->size == to.size,
          "a blend changes format or size");
}

}  // namespace

fixed::Tap fixed::tap(const Axis& axis, int index) {
  // As kMaxSide promises, 32 bits are enough.
  const auto unit = static_cast<int>(axis.unit);
  const int position =
      std::clamp(static_cast<int>(index * axis.step + axis.start), 0, (axis.count - 1) * unit);
  const int first = position / unit;
  const int rest = position % unit;
  return {first, first + std::min(rest, 1), (rest << kBits) / unit};
}

void Alphas::check(Size frame) const {
  check_matte_memory(matte);
  require(matte.size.width == frame.width && first_row >= 0 && first_row < row_step &&
              row_step <= 2 && row(frame.height - 1) < matte.size.height,
          "a matte does not fit its frame");
}

void Upsample::check() const {
  check_matte_memory(to);
  require(from.size.within_limits() && extent.within_limits() && channels >= 1,
          "a mask has no legal size");
  check_range(from.buffer, 0, mask_bytes(from.size) * channels);
}

void FilterMatte::check() const {
  check_matte_memory(from);
  check_matte_memory(to);
  require(from.size == to.size && from.tiles != to.tiles && from.alphas != to.alphas,
          "a matte is filtered into another of its size");
  require(std::abs(step_x) <= 2 && std::abs(step_y) <= 2 && reach >= 0 && reach <= kFarthest,
          "a matte's filter has no legal line");
}

ReadKey::Ramp ReadKey::ramp() const {
  const Levels levels = levels_of(*from.format, from.colorimetry);
  return {static_cast<int>(levels.black), static_cast<int>(levels.luma_span),
          static_cast<int>(std::lround((Matte::kFull << Ramp::kGainBits) / levels.luma_span))};
}

void ReadKey::check() const {
  from.check();
  check_matte_memory(to);
  require(from.size == to.size, "a key does not fit its matte");
}

FrameInfo Reduce::result_of(FrameInfo from, int shift) {
  from.format = &reduced_format(*from.format, shift);
  from.colorimetry.cosited_x = from.colorimetry.cosited_y = false;
  return from;
}

void Reduce::check() const {
  from.check();
  to.check();
  const int shift = to.format->components[0].shift_x;
  require(!from.interlaced && shift > std::max(from.format->components[0].shift_x, 1) &&
              result_of(from, shift) == to,
          "a level does not fit its frame");
  const Plane& first = to.planes[0];
  for (int i = 1; i < to.format->plane_count(); ++i) {
    const Plane& plane = to.planes[i];
    require(plane.buffer == first.buffer && plane.stride == first.stride &&
                plane.offset > first.offset &&
                plane.offset == first.offset + i * (to.planes[1].offset - first.offset),
            "a level's planes do not follow each other");
  }
}

void LowResPlane::check(Size frame) const {
  const auto legal = [](int side) {
    return std::has_single_bit(static_cast<unsigned>(side)) && side <= kLongest;
  };
  require(legal(cell.width) && legal(cell.height) && grid.size.within_limits() &&
              grid.size.width == count(frame, cell).width &&
              grid.size.height >= count(frame, cell).height,
          "cells do not fit their frame");
  check_range(grid.buffer, 0, cell_bytes(grid.size));
}

void Downsample::check() const {
  frame.check();
  to.check(frame.size);
  require(to.grid.size == LowResPlane::count(frame.size, to.cell),
          "a downsampled plane has spare cells");
  require(std::min(to.cell.width, to.cell.height) >> frame.format->components[0].shift_x > 0,
          "cells are finer than their level");
  if (!people) return;
  people->check(frame.size);
  check_mask(people->matte.coarse);
}

int Gaussian::radius() const { return static_cast<int>(std::ceil(3 * sigma)); }

float Gaussian::falloff() const { return -0.5F / std::max(sigma * sigma, 1e-2F); }

float Gaussian::peak() const {
  double sum = 1;
  for (int t = radius(); t > 0; --t) sum += 2 * std::exp(double{falloff()} * t * t);
  return static_cast<float>(1 / sum);
}

void Blur::check() const {
  require(across.sigma >= 0 && down.sigma >= 0, "a blur has no legal width");
  check_in_place(cells, scratch);
}

void Mosaic::check() const {
  require(block.within_limits(), "a block has no legal size");
  check_in_place(cells, scratch);
}

void Blend::check() const {
  to.check();
  require(!to.interlaced, "a blend is given both fields");
  alphas.check(to.size);
  check_side(std::get_if<Frame>(&foreground), to);
  check_side(std::get_if<Frame>(&background), to);
  require(boost >= 0 && boost <= 3 && strength >= 0 && strength <= fixed::kWhole,
          "a blend has no legal curve");
  if (const auto* cells = std::get_if<LowResPlane>(&background)) {
    cells->check(to.size);
    require(keep_alpha, "cells have no alpha");
  }
}

bool Convert::keeps_codes() const {
  const Colorimetry& a = from.colorimetry;
  const Colorimetry& b = to.colorimetry;
  return from.format->family == to.format->family && from.format->depth == to.format->depth &&
         a.full_range == b.full_range &&
         (to.format->family != Family::yuv || (a.kr == b.kr && a.kb == b.kb));
}

ColourMatrix Convert::matrix() const {
  if (keeps_codes()) return {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
  const ColourMatrix decode = rgb_from_codes(*from.format, from.colorimetry);
  const ColourMatrix encode = codes_from_rgb(*to.format, to.colorimetry);
  ColourMatrix product{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 4; ++column) {
      double sum = column == 3 ? encode[row][3] : 0;
      for (int i = 0; i < 3; ++i) sum += double{encode[row][i]} * decode[i][column];
      // Kernels skip the components that have no weight, so rounding must not leave them one.
      product[row][column] = std::abs(sum) < 1e-5 ? 0 : static_cast<float>(sum);
    }
  }
  return product;
}

int Convert::margin() const {
  return keeps_codes() || to.colorimetry.full_range ? 0 : 1 << (to.format->depth - 8);
}

void Convert::check() const {
  from.check();
  to.check();
  require(resampling && resampling->from == from && resampling->to == to,
          "a resampling is made for other frames");
  check_range(entries, 0, resampling->entries.size() * sizeof(uint32_t));
}

}  // namespace cameo
