#include "kernels/ops/common/vulkan/arguments.h"
#include "kernels/ops/matte/average_cells.spv.h"
#include "kernels/ops/matte/commands.h"
#include "kernels/ops/matte/denoise.spv.h"
#include "kernels/ops/matte/denoise_tiles.spv.h"
#include "kernels/ops/matte/fit_cells.spv.h"
#include "kernels/ops/matte/shade_tiles.spv.h"
#include "kernels/ops/matte/sort_tiles.spv.h"
#include "kernels/ops/matte/weigh_cells.spv.h"

namespace cameo::vulkan {
namespace {

// Returns where the terms will be. The steps alternate between two halves of the scratch memory.
Range record_terms(Recorder& recorder, const Refine& refine, int parity) {
  const Size cells = refine.cells();
  Range terms{refine.scratch, 0, refine.scratch_bytes() / 2};
  const Range fitted{refine.scratch, terms.size, terms.size};
  recorder.dispatch(WeighCellsShader{.buffers{.output = terms,
                                              .mask = mask_range(refine.mask),
                                              .colours = cell_range(refine.colours[parity])},
                                     .push{.cells = cells, .size = refine.mask.size}},
                    cells.area());
  recorder.dispatch(
      FitCellsShader{.buffers{.output = fitted, .cells = terms}, .push{.cells = cells}},
      cells.area());
  recorder.dispatch(AverageCellsShader{.buffers{.output = terms, .fitted = fitted},
                                       .push{.matrix = rgb_from_codes(*refine.frame.format,
                                                                      refine.frame.colorimetry),
                                             .cells = cells}},
                    cells.area());
  return terms;
}

void record_alphas(Recorder& recorder, const Refine& refine, int parity) {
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
        guided ? rows_of(refine.codes, 3, begin, end) : rows_of(matte.alphas, 1, begin, end);
    return bands;
  };
  const Size tiles = matte.tile_count();
  in_bands(recorder, tiles.height, bands_of, [&](int begin, int end, const Bands& bands) {
    // Both shaders have the push constants of tiles.glsl.
    const ShadeTilesShader::Push push{.frame = refine.frame.size,
                                      .corner = std::array{refine.area.left, refine.area.top},
                                      .area = refine.area.size,
                                      .size = refine.mask.size,
                                      .cells = refine.cells(),
                                      .sources = sources_of(field, bands),
                                      .first_row = begin,
                                      .end_row = end,
                                      .fields = refine.fields(),
                                      .parity = parity,
                                      .strength = refine.strength,
                                      .code_scale = refine.code_scale(),
                                      .continues = refine.earlier_tiles != nullptr};
    const size_t invocations = size_t{kGroupSize} * (end - begin) * tiles.width;
    const Range codes = guided ? bands.back().range : Range{};
    if (guided) {
      recorder.dispatch(
          DenoiseTilesShader{.buffers{.output = codes,
                                      .component0 = bands[0].range,
                                      .component1 = bands[1].range,
                                      .component2 = bands[2].range,
                                      .tiles = tile_range(matte),
                                      .earlier_tiles{refine.earlier_tiles, 0, matte.tile_bytes()},
                                      .colours = cell_range(refine.colours[parity])},
                             .push = std::bit_cast<DenoiseTilesShader::Push>(push)},
          invocations);
    }
    recorder.dispatch(ShadeTilesShader{.buffers{.output = rows_of(matte.alphas, 1, begin, end),
                                                .tiles = tile_range(matte),
                                                .mask = mask_range(refine.mask),
                                                .cells = terms,
                                                .codes = codes},
                                       .push = push},
                      invocations);
  });
}

}  // namespace

void record(Recorder& recorder, const Denoise& denoise) {
  const int64_t count = denoise.to.size.area();
  recorder.dispatch(
      DenoiseShader{.buffers{.output = cell_range(denoise.to), .colours = cell_range(denoise.from)},
                    .push{.count = count, .grain = denoise.grain, .first = denoise.first}},
      count);
}

void record(Recorder& recorder, const Refine& refine) {
  recorder.dispatch(
      SortTilesShader{.buffers{.output = tile_range(refine.to), .mask = mask_range(refine.mask)},
                      .push{.frame = refine.frame.size,
                            .corner = std::array{refine.area.left, refine.area.top},
                            .area = refine.area.size,
                            .size = refine.mask.size}},
      refine.to.tile_count().area());
  for (int parity = 0; parity < refine.fields(); ++parity) record_alphas(recorder, refine, parity);
}

}  // namespace cameo::vulkan
