#include "kernels/vulkan/composite/kernels.h"
#include "kernels/vulkan/composite/planes.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kBlendShader[] =
#include "kernels/vulkan/composite/blend.spv.inc"
    ;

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

VkBool32 flag(bool value) { return value ? VK_TRUE : VK_FALSE; }

void record_plane(Recorder& recorder, const Blend& blend, int plane) {
  const Frame& to = blend.to;
  require_words(to.planes[plane]);
  const PlaneLayout layout = to.format->layout(plane);
  const auto* given = std::get_if<Cells>(&blend.background);
  const Cells cells = given != nullptr ? *given : Cells{};
  const Kernel kernel{kBlendShader,
                      {static_cast<uint32_t>(layout.packing),
                       static_cast<uint32_t>(layout.group_slots), flag(given != nullptr)}};
  const auto bands_of = [&](int begin, int end) {
    return Bands{Band(to, plane, begin, end - 1), band_of(blend.foreground, plane, begin, end),
                 band_of(blend.background, plane, begin, end),
                 share_band(blend.shares, begin << layout.shift_y,
                            std::min(end << layout.shift_y, to.size.height) - 1)};
  };
  in_bands(recorder, to.rows(plane), bands_of, [&](int begin, int end, const Bands& bands) {
    const struct {
      Pair front, back;
      Size size, cell_count, cell_bits;
      Target target;
      int first_share_row, share_row_step;
      uint32_t shares_base;
      int boost, strength;
      VkBool32 front_is_picture, back_is_picture, smooth_cells;
      VkBool32 invert, keep_alpha, straight, averages_x, averages_y;
    } push{argument_of(blend.foreground, bands[1]),
           argument_of(blend.background, bands[2]),
           to.size,
           cells.grid.size,
           {bits_of(cells.cell.width), bits_of(cells.cell.height)},
           Target(to, plane, begin, end, bands[0]),
           blend.shares.first_row,
           blend.shares.row_step,
           bands[3].base,
           blend.boost,
           blend.strength,
           flag(std::holds_alternative<Frame>(blend.foreground)),
           flag(std::holds_alternative<Frame>(blend.background)),
           flag(cells.smooth),
           flag(blend.invert),
           flag(blend.keep_alpha),
           flag(blend.straight),
           flag(blend.averages_x()),
           flag(blend.averages_y())};
    // Binding 1 stands in for those that are not read, so it is never empty.
    const Range tiles = tile_range(blend.shares.matte);
    recorder.dispatch(kernel,
                      {bands[0].range, tiles, bands[1].range,
                       given != nullptr ? cell_range(cells.grid) : bands[2].range, Range{}, tiles,
                       bands[3].range},
                      push, push.target.words(layout.packing));
  });
}

}  // namespace

void record(Recorder& recorder, const Blend& blend) {
  for (int plane = 0; plane < blend.to.format->plane_count(); ++plane) {
    record_plane(recorder, blend, plane);
  }
}

}  // namespace cameo::vulkan
