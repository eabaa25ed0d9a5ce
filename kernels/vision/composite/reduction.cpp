#include "kernels/vision/composite/reduction.h"

#include <cmath>

namespace cameo::vision {
namespace {

// Every Vulkan device can bind this much.
constexpr size_t kLargestGrid = size_t{128} << 20U;

bool can_bind(Size frame, Size cell) {
  return cell_bytes(LowResPlane::count(frame, cell)) <= kLargestGrid;
}

// A blur of 1.5 cells is smooth enough that enlarging it bilinearly errs by under 1% of an edge.
int cell_for_blur(double sigma) {
  constexpr double kLeastSigma = 1.5;
  int cell = 1;
  while (cell < LowResPlane::kLongest && sigma >= kLeastSigma * 2 * cell) cell *= 2;
  return cell;
}

// Averaging a cell and enlarging it again already blur, by a variance of (cell^2 - 1) / 4.
Gaussian in_cells(double sigma, int cell) {
  const double variance = sigma * sigma - (cell * cell - 1) / 4.0;
  return {static_cast<float>(std::sqrt(std::max(variance, 0.0)) / cell)};
}

// One side of a block.
struct Side {
  int cell;
  int cells;
};

// The largest cells that make up a length to within 7%. The smallest hold a sample of chroma.
Side side_of(double length, int smallest) {
  constexpr double kSlack = 0.07;
  for (int cell = LowResPlane::kLongest;; cell /= 2) {
    const int cells = std::max(static_cast<int>(std::lround(length / cell)), 1);
    if (cell == smallest || std::abs(cell * cells - length) <= kSlack * length)
      return {cell, cells};
  }
}

// An absurd pixel aspect must not make an endless filter.
double across(double rows, const FrameInfo& picture) {
  return std::min<double>(rows / picture.pixel_aspect, kMaxSide);
}

}  // namespace

LowResPlane Reduction::blurred(const Pyramid& picture, const std::optional<Alphas>& people,
                               double sigma, std::vector<Command>& commands) {
  const double sigma_x = across(sigma, picture);
  Size cell{cell_for_blur(sigma_x), cell_for_blur(sigma)};
  while (!can_bind(picture.size, cell)) (cell.width < cell.height ? cell.width : cell.height) *= 2;
  LowResPlane cells = downsampled(picture, people, cell, commands);
  commands.emplace_back(Blur{cells.grid, scratch_for(cells), in_cells(sigma_x, cell.width),
                             in_cells(sigma, cell.height)});
  return cells;
}

LowResPlane Reduction::pixelated(const Pyramid& picture, const std::optional<Alphas>& people,
                                 double block, std::vector<Command>& commands) {
  const int smallest = can_bind(picture.size, {2, 2}) ? 2 : 4;
  const Side down = side_of(std::min<double>(block, kMaxSide), smallest);
  const Side along = side_of(across(down.cell * down.cells, picture), smallest);
  LowResPlane cells = downsampled(picture, people, {along.cell, down.cell}, commands);
  commands.emplace_back(Mosaic{cells.grid, scratch_for(cells), {along.cells, down.cells}});
  cells.smooth = false;
  return cells;
}

LowResPlane Reduction::downsampled(const Pyramid& picture, const std::optional<Alphas>& people,
                                   Size cell, std::vector<Command>& commands) {
  const Size count = LowResPlane::count(picture.size, cell);
  LowResPlane cells{{cells_.reserve(backend_, cell_bytes(count)), count}, cell};
  commands.emplace_back(
      Downsample{picture.level_within(std::min(cell.width, cell.height)), people, cells});
  return cells;
}

BufferPtr Reduction::scratch_for(const LowResPlane& cells) {
  return scratch_.reserve(backend_, cell_bytes(cells.grid.size));
}

}  // namespace cameo::vision
