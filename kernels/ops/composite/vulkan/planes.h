// How the composite shaders reach a matte, and the words of a plane that they write.
#pragma once

#include "kernels/ops/common/vulkan/arguments.h"
#include "kernels/ops/composite/commands.h"

namespace cameo::vulkan {

// Covers these rows of a frame or a field, both included. A shader finds rows by their place in the
// matte.
inline Band alpha_band(const Alphas& alphas, int first_row, int last_row) {
  Band band;
  band.stride = sizeof(uint16_t) * Matte::kTile * alphas.matte.pitch();  // Of a row of tiles.
  const size_t skipped = size_t{band.stride} * (alphas.row(first_row) / Matte::kTile);
  band.range = {alphas.matte.alphas, skipped,
                size_t{band.stride} * (alphas.row(last_row) / Matte::kTile + 1) - skipped};
  band.base = band.range.lead() - static_cast<uint32_t>(skipped);
  return band;
}

// The `Target` of target.glsl.
struct Target {
  Target(const Frame& frame, int plane, int begin, int end, const Band& band)
      : first_row(begin), end_row(end), base(band.base), stride(band.stride) {
    const PlaneLayout layout = frame.format->layout(plane);
    row_samples = layout.row_samples(frame.size);
    shape = (layout.group_pixels - 1) << 16 | layout.shift_y << 17;
    for (int i = 0; i < layout.group_samples; ++i) {
      const PlaneLayout::Sample& sample = layout.samples[i];
      shape |= (sample.component | sample.pixel << 2 |
                frame.format->components[sample.component].shift_x << 3)
               << (4 * i);
    }
  }

  size_t words(Packing packing) const {
    return static_cast<size_t>(end_row - first_row) *
           divide_up(row_samples, samples_per_word(packing));
  }

  int shape;
  int row_samples;
  int first_row;
  int end_row;
  uint32_t base;
  uint32_t stride;
};

}  // namespace cameo::vulkan
