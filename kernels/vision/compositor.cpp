#include "kernels/vision/compositor.h"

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

// Twice as fine as the finest mask, so that resampling costs little detail, but no finer than the
// frame.
Size joined_size(std::span<const Mask> masks, Size frame) {
  constexpr double kLongestSide = 4096;
  double density = 0;
  for (const Mask& mask : masks) {
    const Affine& m = mask.to_frame;
    density = std::max(density, 2 / std::min(std::hypot(m.xx, m.yx), std::hypot(m.xy, m.yy)));
  }
  density = std::min({density, 1.0, kLongestSide / std::max(frame.width, frame.height)});
  const auto scaled = [&](int side) {
    return std::max(static_cast<int>(std::lround(side * density)), 1);
  };
  return {scaled(frame.width), scaled(frame.height)};
}

}  // namespace

Compositor::Compositor(Backend& backend)
    : backend_(backend), nobody_{backend.allocate(sizeof(float)), {1, 1}} {
  *nobody_.buffer->write_floats() = 0;
}

void Compositor::composite(const Frame& frame, std::span<const Mask> masks, const Effect& effect,
                           const Frame& to) {
  std::vector<Command> commands;
  const auto codes = [&](uint32_t argb) { return encode_colour(argb, *to.format, to.colorimetry); };

  Blend blend{to, join(masks, frame.size, commands), frame, codes(effect.color)};
  if (effect.mode == Mode::blur) {
    blur_background(frame, effect.blur_sigma * frame.size.height / kNominalLines, blend, commands);
  } else if (effect.mode == Mode::mask) {
    blend.foreground = codes(kWhite);
    blend.background = codes(kBlack);
  }
  commands.emplace_back(std::move(blend));
  backend_.submit(commands);
}

// Returns one mask that is stretched over the frame.
Grid Compositor::join(std::span<const Mask> masks, Size frame, std::vector<Command>& commands) {
  if (masks.empty()) return nobody_;
  // Shrink visits every mask pixel under a cell, and some drivers cut long loops short.
  constexpr int kFinest = 64;
  if (masks.size() == 1 && masks[0].to_frame.stretches(masks[0].grid.size, frame) &&
      masks[0].grid.size.area() <= kFinest * frame.area()) {
    return masks[0].grid;
  }
  const Size size = joined_size(masks, frame);
  Grid joined{reserve(joined_, mask_bytes(size)), size};
  for (const Mask& mask : masks) {
    if (const auto to_mask = mask.to_frame.inverse()) {
      commands.emplace_back(JoinMask{mask.grid, joined, Affine::stretch(size, frame).then(*to_mask),
                                     commands.empty()});
    }
  }
  return commands.empty() ? nobody_ : joined;
}

void Compositor::blur_background(const Frame& frame, double sigma, Blend& blend,
                                 std::vector<Command>& commands) {
  blend.cell = cell_for(sigma, frame.size);
  const Size size = cells_of(frame.size, blend.cell);
  const Grid cells{reserve(cells_, cell_bytes(size)), size};
  commands.emplace_back(Shrink{frame, blend.mask, blend.cell, cells});
  commands.emplace_back(
      Blur{cells, reserve(scratch_, cell_bytes(size)), sigma_in_cells(sigma, blend.cell)});
  blend.background = cells;
}

// Frames in flight can share working memory, because a back end runs submissions in order.
BufferPtr Compositor::reserve(BufferPtr& slot, size_t size) {
  if (!slot || slot->size() < size) slot = backend_.allocate(size);
  return slot;
}

}  // namespace cameo::vision
