#include "kernels/vision/composite/compositor.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cameo::vision {
namespace {

constexpr double kNominalLines = 1080;
constexpr uint32_t kWhite = 0xffffffff;
constexpr uint32_t kBlack = 0xff000000;

// Every Vulkan device can bind this much.
constexpr size_t kLargestGrid = size_t{128} << 20U;

// A blur of 1.5 cells is smooth enough that enlarging it bilinearly errs by under 1% of an edge.
int cell_for(double sigma, Size frame) {
  constexpr double kLeastSigma = 1.5;
  int cell = 1;
  while (cell < Shrink::kMaxCell &&
         (sigma >= kLeastSigma * 2 * cell || cell_bytes(cells_of(frame, cell)) > kLargestGrid)) {
    cell *= 2;
  }
  return cell;
}

// Averaging a cell and enlarging it again already blur, by a variance of (cell^2 - 1) / 4.
float sigma_in_cells(double sigma, int cell) {
  const double variance = sigma * sigma - (cell * cell - 1) / 4.0;
  return static_cast<float>(std::sqrt(std::max(variance, 0.0)) / cell);
}

}  // namespace

Compositor::Compositor(Backend& backend) : backend_(backend), masks_(backend) {}

void Compositor::set_background(std::optional<Frame> picture) { background_ = std::move(picture); }

void Compositor::composite(const Frame& frame, const People& people, const Effect& effect,
                           const Outputs& outputs) {
  const Frame& to = outputs.fill;
  std::vector<Command> commands;
  const auto codes = [&](uint32_t argb) { return encode_colour(argb, *to.format, to.colorimetry); };

  Blend blend{to, masks_.stretched(people.masks, frame.size, commands), frame, codes(effect.color)};
  if (effect.mode == Mode::blur) {
    blur_background(frame, effect.blur_sigma * frame.size.height / kNominalLines, blend, commands);
  } else if (effect.mode == Mode::mask) {
    blend.foreground = codes(kWhite);
    blend.background = codes(kBlack);
  }
  commands.emplace_back(std::move(blend));
  backend_.submit(commands);
}

void Compositor::blur_background(const Frame& frame, double sigma, Blend& blend,
                                 std::vector<Command>& commands) {
  blend.cell = cell_for(sigma, frame.size);
  const Size size = cells_of(frame.size, blend.cell);
  const Grid cells{cells_.reserve(backend_, cell_bytes(size)), size};
  commands.emplace_back(Shrink{frame, blend.mask, blend.cell, cells});
  commands.emplace_back(
      Blur{cells, scratch_.reserve(backend_, cell_bytes(size)), sigma_in_cells(sigma, blend.cell)});
  blend.background = cells;
}

}  // namespace cameo::vision
