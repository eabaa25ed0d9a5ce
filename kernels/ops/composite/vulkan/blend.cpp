#include "kernels/ops/composite/blend.spv.h"
#include "kernels/ops/composite/commands.h"
#include "kernels/ops/composite/vulkan/planes.h"

namespace cameo::vulkan {
namespace {

using Pair = std::array<uint32_t, 2>;

template <class Side>
Band band_of(const Side& side, int plane, int begin, int end) {
  const auto* picture = std::get_if<Frame>(&side);
  return picture != nullptr ? Band(*picture, plane, begin, end - 1) : Band();
}

template <class Side>
Pair argument_of(const Side& side, const Band& band) {
  const auto* colour = std::get_if<Codes>(&side);
  return colour != nullptr ? std::bit_cast<Pair>(*colour) : Pair{band.base, band.stride};
}

int bits_of(int side) { return std::countr_zero(static_cast<unsigned>(side)); }

void record_plane(Recorder& recorder, const Blend& blend, int plane) {
  const Frame& to = blend.to;
  require_words(to.planes[plane]);
  const PlaneLayout layout = to.format->layout(plane);
  const auto* given = std::get_if<LowResPlane>(&blend.background);
  const LowResPlane cells = given != nullptr ? *given : LowResPlane{};
  const auto bands_of = [&](int begin, int end) {
    return Bands{Band(to, plane, begin, end - 1), band_of(blend.foreground, plane, begin, end),
                 band_of(blend.background, plane, begin, end),
                 alpha_band(blend.alphas, begin << layout.shift_y,
                            std::min(end << layout.shift_y, to.size.height) - 1)};
  };
  in_bands(recorder, to.rows(plane), bands_of, [&](int begin, int end, const Bands& bands) {
    const Target target(to, plane, begin, end, bands[0]);
    recorder.dispatch(
        BlendShader{
            .constants{.packing = layout.packing,
                       .group_samples = layout.group_samples,
                       .cells = given != nullptr},
            .buffers{.output = bands[0].range,
                     .foreground = bands[1].range,
                     .background = given != nullptr ? cell_range(cells.grid) : bands[2].range,
                     .tiles = tile_range(blend.alphas.matte),
                     .alphas = bands[3].range},
            .push{.front = argument_of(blend.foreground, bands[1]),
                  .back = argument_of(blend.background, bands[2]),
                  .size = to.size,
                  .cell_count = cells.grid.size,
                  .cell_bits = Size{bits_of(cells.cell.width), bits_of(cells.cell.height)},
                  .target = target,
                  .first_alpha_row = blend.alphas.first_row,
                  .alpha_row_step = blend.alphas.row_step,
                  .alphas_base = bands[3].base,
                  .boost = blend.boost,
                  .strength = blend.strength,
                  .front_is_picture = std::holds_alternative<Frame>(blend.foreground),
                  .back_is_picture = std::holds_alternative<Frame>(blend.background),
                  .smooth_cells = cells.smooth,
                  .invert = blend.invert,
                  .keep_alpha = blend.keep_alpha,
                  .straight = blend.straight,
                  .averages_x = blend.averages_x(),
                  .averages_y = blend.averages_y()}},
        target.words(layout.packing));
  });
}

}  // namespace

void record(Recorder& recorder, const Blend& blend) {
  for (int plane = 0; plane < blend.to.format->plane_count(); ++plane) {
    record_plane(recorder, blend, plane);
  }
}

}  // namespace cameo::vulkan
