// Makes mattes of masks, of keys and of other mattes.
#include "kernels/ops/composite/commands.h"
#include "kernels/ops/composite/filter_matte.spv.h"
#include "kernels/ops/composite/read_key.spv.h"
#include "kernels/ops/composite/sort_tiles.spv.h"
#include "kernels/ops/composite/upsample.spv.h"
#include "kernels/ops/composite/vulkan/planes.h"

namespace cameo::vulkan {
namespace {

// With no channels every tile is an edge, and `mask` is only there to be bound.
void sort_tiles(Recorder& recorder, const Matte& matte, const Range& mask, const Axis& across,
                const Axis& down, int channels) {
  recorder.dispatch(SortTilesShader{.buffers{.output = tile_range(matte), .mask = mask},
                                    .push{.mask_x = ShaderAxis(across),
                                          .mask_y = ShaderAxis(down),
                                          .size = matte.size,
                                          .channels = channels}},
                    matte.tile_count().area());
}

size_t words_in(const Matte& matte, size_t rows) { return rows * matte.pitch() / 2; }

}  // namespace

void record(Recorder& recorder, const Upsample& upsample) {
  const Matte& matte = upsample.to;
  const Range mask{upsample.from.buffer, 0, mask_bytes(upsample.from.size) * upsample.channels};
  sort_tiles(recorder, matte, mask, upsample.axis_x(), upsample.axis_y(), upsample.channels);
  const auto bands_of = [&](int begin, int end) {
    return Bands{alpha_band({matte}, begin, end - 1)};
  };
  in_bands(recorder, matte.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    recorder.dispatch(
        UpsampleShader{.buffers{.output = bands[0].range, .mask = mask, .tiles = tile_range(matte)},
                       .push{.mask_x = ShaderAxis(upsample.axis_x()),
                             .mask_y = ShaderAxis(upsample.axis_y()),
                             .width = matte.size.width,
                             .channels = upsample.channels,
                             .first_row = begin,
                             .end_row = end,
                             .base = bands[0].base}},
        words_in(matte, end - begin));
  });
}

void record(Recorder& recorder, const ReadKey& key) {
  const Matte& matte = key.to;
  const int plane = key.from.format->components[0].plane;
  const Axis unused = Axis::stretch(1, 1);
  sort_tiles(recorder, matte, Band(key.from, plane, 0, 0).range, unused, unused, 0);
  const auto bands_of = [&](int begin, int end) {
    return Bands{alpha_band({matte}, begin, end - 1), Band(key.from, plane, begin, end - 1)};
  };
  in_bands(recorder, matte.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const auto [black, span, gain] = key.ramp();
    recorder.dispatch(
        ReadKeyShader{.buffers{.output = bands[0].range, .component0 = bands[1].range},
                      .push{.key = Source(key.from, 0, bands[1]),
                            .black = black,
                            .span = span,
                            .gain = gain,
                            .width = matte.size.width,
                            .first_row = begin,
                            .end_row = end,
                            .base = bands[0].base}},
        words_in(matte, end - begin));
  });
}

void record(Recorder& recorder, const FilterMatte& filter) {
  constexpr int kInvocationsForATile = 64;
  const Size size = filter.to.size;
  const Size count = filter.to.tile_count();
  const auto bands_of = [&](int begin, int end) {
    const int first = begin * Matte::kTile;
    const int last = std::min(end * Matte::kTile, size.height) - 1;
    const int margin = filter.margin().height;
    return Bands{alpha_band({filter.to}, first, last),
                 alpha_band({filter.from}, std::max(first - margin, 0),
                            std::min(last + margin, size.height - 1))};
  };
  in_bands(recorder, count.height, bands_of, [&](int begin, int end, const Bands& bands) {
    recorder.dispatch(FilterMatteShader{.buffers{.output = bands[0].range,
                                                 .output_tiles = tile_range(filter.to),
                                                 .tiles = tile_range(filter.from),
                                                 .alphas = bands[1].range},
                                        .push{.size = size,
                                              .step_x = filter.step_x,
                                              .step_y = filter.step_y,
                                              .kind = static_cast<int>(filter.kind),
                                              .reach = filter.reach,
                                              .first_tile = begin * count.width,
                                              .end_tile = end * count.width,
                                              .from_base = bands[1].base,
                                              .to_base = bands[0].base}},
                      static_cast<size_t>(end - begin) * count.width * kInvocationsForATile);
  });
}

}  // namespace cameo::vulkan
