#include "kernels/vulkan/arguments.h"
#include "kernels/vulkan/matte/kernels.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kAverageCellsShader[] =
#include "kernels/vulkan/matte/average_cells.spv.inc"
    ;
constexpr uint32_t kDenoiseShader[] =
#include "kernels/vulkan/matte/denoise.spv.inc"
    ;
constexpr uint32_t kDenoiseTilesShader[] =
#include "kernels/vulkan/matte/denoise_tiles.spv.inc"
    ;
constexpr uint32_t kFitCellsShader[] =
#include "kernels/vulkan/matte/fit_cells.spv.inc"
    ;
constexpr uint32_t kShadeTilesShader[] =
#include "kernels/vulkan/matte/shade_tiles.spv.inc"
    ;
constexpr uint32_t kSortTilesShader[] =
#include "kernels/vulkan/matte/sort_tiles.spv.inc"
    ;
constexpr uint32_t kWeighCellsShader[] =
#include "kernels/vulkan/matte/weigh_cells.spv.inc"
    ;

// The start of the push constants of the shaders over tiles.
struct Layout {
  explicit Layout(const Refine& refine)
      : frame(refine.frame.size),
        corner{refine.area.left, refine.area.top},
        area(refine.area.size),
        mask(refine.mask.size) {}

  Size frame, corner, area, mask;
};

Range tile_range(const Matte& matte) { return {matte.tiles, 0, matte.tile_bytes()}; }

// Returns where the terms will be. The steps alternate between two halves of the scratch memory.
Range record_terms(Recorder& recorder, const Refine& refine, int parity) {
  const Size cells = refine.cells();
  Range terms{refine.scratch, 0, refine.scratch_bytes() / 2};
  const Range fitted{refine.scratch, terms.size, terms.size};
  recorder.dispatch({kWeighCellsShader},
                    {terms, mask_range(refine.mask), cell_range(refine.colours[parity])},
                    std::array{cells, refine.mask.size}, cells.area());
  recorder.dispatch({kFitCellsShader}, {fitted, terms}, cells, cells.area());
  const struct {
    ColourMatrix matrix;
    Size cells;
  } push{rgb_from_codes(*refine.frame.format, refine.frame.colorimetry), cells};
  recorder.dispatch({kAverageCellsShader}, {terms, fitted}, push, cells.area());
  return terms;
}

void record_shares(Recorder& recorder, const Refine& refine, int parity) {
  const Matte& matte = refine.to;
  const Frame field = refine.field(parity);
  const bool guided = refine.strength > 0;
  const Range terms = guided ? record_terms(recorder, refine, parity) : Range{};
  // Of a buffer with `rows` times 16 bits for each pixel. A row of tiles is a multiple of any
  // binding's alignment.
  const auto rows_of = [&](const BufferPtr& buffer, int rows, int begin, int end) {
    const size_t row_bytes = sizeof(uint16_t) * rows * Matte::kTile * matte.pitch();
    return Range{buffer, row_bytes * begin, row_bytes * (end - begin)};
  };
  const int field_rows = Matte::kTile / refine.fields();
  // The last band is the larger output.
  const auto bands_of = [&](int begin, int end) {
    Bands bands;
    for (int c = 0; guided && c < 3; ++c) {
      const Axis down = Refine::samples_y(field, c);
      bands[c] = {field, field.format->components[c].plane, down.tap(begin * field_rows).first,
                  std::min(down.tap(end * field_rows - 1).second + 1, down.count - 1)};
    }
    bands.back().range =
        guided ? rows_of(refine.codes, 3, begin, end) : rows_of(matte.shares, 1, begin, end);
    return bands;
  };
  const Size tiles = matte.tile_count();
  in_bands(recorder, tiles.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const struct {
      Layout layout;
      Size cells;
      std::array<Source, 3> sources;
      int first_row, end_row, fields, parity;
      float strength, code_scale;
      uint32_t continues;
    } push{Layout(refine),
           refine.cells(),
           sources_of(field, bands),
           begin,
           end,
           refine.fields(),
           parity,
           refine.strength,
           refine.code_scale(),
           refine.earlier_tiles ? 1U : 0U};
    const size_t invocations = size_t{kGroupSize} * (end - begin) * tiles.width;
    const Range codes = guided ? bands.back().range : Range{};
    if (guided) {
      recorder.dispatch({kDenoiseTilesShader},
                        {codes,
                         bands[0].range,
                         bands[1].range,
                         bands[2].range,
                         tile_range(matte),
                         {refine.earlier_tiles, 0, matte.tile_bytes()},
                         cell_range(refine.colours[parity])},
                        push, invocations);
    }
    const Range mask = mask_range(refine.mask);
    recorder.dispatch(
        {kShadeTilesShader},
        {rows_of(matte.shares, 1, begin, end), mask, {}, {}, tile_range(matte), mask, terms, codes},
        push, invocations);
  });
}

}  // namespace

void record(Recorder& recorder, const Denoise& denoise) {
  const struct {
    int count;
    float grain;
    uint32_t first;
  } push{static_cast<int>(denoise.to.size.area()), denoise.grain, denoise.first ? 1U : 0U};
  recorder.dispatch({kDenoiseShader}, {cell_range(denoise.to), cell_range(denoise.from)}, push,
                    push.count);
}

void record(Recorder& recorder, const Refine& refine) {
  recorder.dispatch({kSortTilesShader}, {tile_range(refine.to), mask_range(refine.mask)},
                    Layout(refine), refine.to.tile_count().area());
  for (int parity = 0; parity < refine.fields(); ++parity) record_shares(recorder, refine, parity);
}

}  // namespace cameo::vulkan
