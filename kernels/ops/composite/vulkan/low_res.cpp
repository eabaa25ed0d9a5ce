// Reduces a frame to cells, and blurs them or joins them into blocks.
#include "kernels/ops/composite/blur.spv.h"
#include "kernels/ops/composite/commands.h"
#include "kernels/ops/composite/downsample.spv.h"
#include "kernels/ops/composite/reduce.spv.h"
#include "kernels/ops/composite/vulkan/planes.h"

namespace cameo::vulkan {
namespace {

BlurShader::Push gaussian(const Grid& cells, const Gaussian& bell) {
  return {.size = cells.size,
          .block = 1,
          .radius = bell.radius(),
          .falloff = bell.falloff(),
          .peak = bell.peak()};
}

BlurShader::Push block_mean(const Grid& cells, int block) {
  return {.size = cells.size, .block = block, .radius = 0, .falloff = 0, .peak = 1};
}

void record_passes(Recorder& recorder, const Grid& grid, const BufferPtr& spare,
                   const BlurShader::Push& across, const BlurShader::Push& down) {
  const Range cells = cell_range(grid);
  const Range scratch = cell_range({spare, grid.size});
  recorder.dispatch(BlurShader{.buffers{.output = scratch, .input = cells}, .push = across},
                    grid.size.area());
  recorder.dispatch(
      BlurShader{
          .constants{.second = true}, .buffers{.output = cells, .input = scratch}, .push = down},
      grid.size.area());
}

// Covers these rows of pixels, both included.
Bands component_bands(const Frame& frame, int top, int bottom) {
  Bands bands;
  for (int c = 0; c < 3; ++c) {
    const Component& component = frame.format->components[c];
    bands[c] = {frame, component.plane, top >> component.shift_y, bottom >> component.shift_y};
  }
  return bands;
}

}  // namespace

void record(Recorder& recorder, const Reduce& reduce) {
  const Frame& from = reduce.from;
  const Format& format = *reduce.to.format;
  const Size size = format.components[0].samples(from.size);
  const int planes = format.plane_count();
  const Plane& first = reduce.to.planes[0];
  const size_t apart = reduce.to.planes[std::min(planes - 1, 1)].offset - first.offset;
  require_words(first);
  const Range to{first.buffer, first.offset,
                 apart * (planes - 1) + static_cast<size_t>(first.stride) * size.height};
  const int side = reduce.side();
  const auto bands_of = [&](int begin, int end) {
    return component_bands(from, begin * side, std::min(end * side, from.size.height) - 1);
  };
  in_bands(recorder, size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    recorder.dispatch(ReduceShader{.buffers{.output = to,
                                            .component0 = bands[0].range,
                                            .component1 = bands[1].range,
                                            .component2 = bands[2].range},
                                   .push{.frame = from.size,
                                         .sources = sources_of(from, bands),
                                         .side = side,
                                         .packing = static_cast<int>(format.packing),
                                         .planes = planes,
                                         .first_row = begin,
                                         .end_row = end,
                                         .base = to.lead(),
                                         .stride = static_cast<uint32_t>(first.stride),
                                         .plane_stride = static_cast<uint32_t>(apart)}},
                      static_cast<size_t>(end - begin) * planes *
                          divide_up(size.width, samples_per_word(format.packing)));
  });
}

void record(Recorder& recorder, const Downsample& downsample) {
  const Frame& frame = downsample.frame;
  const Grid& cells = downsample.to.grid;
  const Size cell = downsample.to.cell;
  // Without a matte, its ranges are empty.
  const Alphas people = downsample.people.value_or(Alphas{.row_step = 0});
  const Matte& matte = people.matte;
  const size_t row_bytes = cell_bytes({cells.size.width, 1});
  const auto bands_of = [&](int begin, int end) {
    const int top = begin * cell.height;
    const int bottom = std::min(end * cell.height, frame.size.height) - 1;
    Bands bands = component_bands(frame, top, bottom);
    bands[3] = alpha_band(people, top, bottom);
    return bands;
  };
  in_bands(recorder, cells.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const Range to{cells.buffer, begin * row_bytes, (end - begin) * row_bytes};
    recorder.dispatch(
        DownsampleShader{
            .buffers{.output = to,
                     .component0 = bands[0].range,
                     .component1 = bands[1].range,
                     .component2 = bands[2].range,
                     .coarse = mask_range(matte.coarse),
                     .tiles = tile_range(matte),
                     .alphas = bands[3].range},
            .push{
                .coarse_x = ShaderAxis(Axis::stretch(matte.coarse.size.width, matte.size.width)),
                .coarse_y = ShaderAxis(Axis::stretch(matte.coarse.size.height, matte.size.height)),
                .frame = frame.size,
                .cell = cell,
                .sources = sources_of(frame, bands),
                .first_row = begin,
                .end_row = end,
                .first_alpha_row = people.first_row,
                .alpha_row_step = people.row_step,
                .alphas_base = bands[3].base,
                .lead = to.lead()}},
        (end - begin) * round_up<size_t>(frame.size.width, kGroupSize));
  });
}

void record(Recorder& recorder, const Blur& blur) {
  record_passes(recorder, blur.cells, blur.scratch, gaussian(blur.cells, blur.across),
                gaussian(blur.cells, blur.down));
}

void record(Recorder& recorder, const Mosaic& mosaic) {
  record_passes(recorder, mosaic.cells, mosaic.scratch,
                block_mean(mosaic.cells, mosaic.block.width),
                block_mean(mosaic.cells, mosaic.block.height));
}

}  // namespace cameo::vulkan
