// Reduces a frame to cells, and blurs them or joins them into blocks.
#include "kernels/vulkan/composite/kernels.h"
#include "kernels/vulkan/composite/planes.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kBlurShader[] =
#include "kernels/vulkan/composite/blur.spv.inc"
    ;
constexpr uint32_t kShrinkShader[] =
#include "kernels/vulkan/composite/shrink.spv.inc"
    ;

struct Pass {
  int block = 1;
  int radius = 0;
  float falloff = 0;
  float peak = 1;
};

Pass pass_of(const Gaussian& bell) { return {1, bell.radius(), bell.falloff(), bell.peak()}; }

void record_passes(Recorder& recorder, const Grid& grid, const BufferPtr& spare, const Pass& across,
                   const Pass& down) {
  struct Push {
    Size size;
    Pass pass;
  };
  const Range cells = cell_range(grid);
  const Range scratch = cell_range({spare, grid.size});
  recorder.dispatch({kBlurShader, {0}}, {scratch, cells}, Push{grid.size, across},
                    grid.size.area());
  recorder.dispatch({kBlurShader, {1}}, {cells, scratch}, Push{grid.size, down}, grid.size.area());
}

}  // namespace

void record(Recorder& recorder, const Shrink& shrink) {
  const Frame& frame = shrink.frame;
  const Grid& cells = shrink.to.grid;
  const Size cell = shrink.to.cell;
  // Without a matte, its ranges are empty.
  const Shares people = shrink.people.value_or(Shares{.row_step = 0});
  const Matte& matte = people.matte;
  const size_t row_bytes = cell_bytes({cells.size.width, 1});
  const auto bands_of = [&](int begin, int end) {
    const int top = begin * cell.height;
    const int bottom = std::min(end * cell.height, frame.size.height) - 1;
    Bands bands;
    for (int c = 0; c < 3; ++c) {
      const Component& component = frame.format->components[c];
      bands[c] = {frame, component.plane, top >> component.shift_y, bottom >> component.shift_y};
    }
    bands[3] = share_band(people, top, bottom);
    return bands;
  };
  in_bands(recorder, cells.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const Range to{cells.buffer, begin * row_bytes, (end - begin) * row_bytes};
    const struct {
      ShaderAxis coarse_x, coarse_y;
      Size frame, cell;
      std::array<Source, 3> sources;
      int first_row, end_row, first_share_row, share_row_step;
      uint32_t shares_base, lead;
    } push{ShaderAxis(Axis::stretch(matte.coarse.size.width, matte.size.width)),
           ShaderAxis(Axis::stretch(matte.coarse.size.height, matte.size.height)),
           frame.size,
           cell,
           sources_of(frame, bands),
           begin,
           end,
           people.first_row,
           people.row_step,
           bands[3].base,
           to.lead()};
    recorder.dispatch({kShrinkShader},
                      {to, bands[0].range, bands[1].range, bands[2].range, mask_range(matte.coarse),
                       tile_range(matte), bands[3].range},
                      push, (end - begin) * round_up<size_t>(frame.size.width, kGroupSize));
  });
}

void record(Recorder& recorder, const Blur& blur) {
  record_passes(recorder, blur.cells, blur.scratch, pass_of(blur.across), pass_of(blur.down));
}

void record(Recorder& recorder, const Mosaic& mosaic) {
  record_passes(recorder, mosaic.cells, mosaic.scratch, {mosaic.block.width},
                {mosaic.block.height});
}

}  // namespace cameo::vulkan
