// Makes mattes of masks and of keys.
#include "kernels/vulkan/composite/kernels.h"
#include "kernels/vulkan/composite/planes.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kEnlargeShader[] =
#include "kernels/vulkan/composite/enlarge.spv.inc"
    ;
constexpr uint32_t kReadKeyShader[] =
#include "kernels/vulkan/composite/read_key.spv.inc"
    ;
constexpr uint32_t kSortTilesShader[] =
#include "kernels/vulkan/composite/sort_tiles.spv.inc"
    ;

// With no channels every tile is an edge, and `mask` is only there to be bound.
void sort_tiles(Recorder& recorder, const Matte& matte, const Range& mask, const Axis& across,
                const Axis& down, int channels) {
  const struct {
    ShaderAxis mask_x, mask_y;
    Size size;
    int channels;
  } push{ShaderAxis(across), ShaderAxis(down), matte.size, channels};
  recorder.dispatch({kSortTilesShader}, {tile_range(matte), mask}, push, matte.tile_count().area());
}

size_t words_in(const Matte& matte, size_t rows) { return rows * matte.pitch() / 2; }

}  // namespace

void record(Recorder& recorder, const Enlarge& enlarge) {
  const Matte& matte = enlarge.to;
  const Range mask{enlarge.from.buffer, 0, mask_bytes(enlarge.from.size) * enlarge.channels};
  sort_tiles(recorder, matte, mask, enlarge.axis_x(), enlarge.axis_y(), enlarge.channels);
  const auto bands_of = [&](int begin, int end) {
    return Bands{share_band({matte}, begin, end - 1)};
  };
  in_bands(recorder, matte.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const struct {
      ShaderAxis mask_x, mask_y;
      int width, channels, first_row, end_row;
      uint32_t base;
    } push{ShaderAxis(enlarge.axis_x()),
           ShaderAxis(enlarge.axis_y()),
           matte.size.width,
           enlarge.channels,
           begin,
           end,
           bands[0].base};
    recorder.dispatch({kEnlargeShader}, {bands[0].range, mask, tile_range(matte)}, push,
                      words_in(matte, end - begin));
  });
}

void record(Recorder& recorder, const ReadKey& key) {
  const Matte& matte = key.to;
  const int plane = key.from.format->components[0].plane;
  const Axis unused = Axis::stretch(1, 1);
  sort_tiles(recorder, matte, Band(key.from, plane, 0, 0).range, unused, unused, 0);
  const auto bands_of = [&](int begin, int end) {
    return Bands{share_band({matte}, begin, end - 1), Band(key.from, plane, begin, end - 1)};
  };
  in_bands(recorder, matte.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const struct {
      Source key;
      ReadKey::Ramp ramp;
      int width, first_row, end_row;
      uint32_t base;
    } push{Source(key.from, 0, bands[1]), key.ramp(), matte.size.width, begin, end, bands[0].base};
    recorder.dispatch({kReadKeyShader}, {bands[0].range, bands[1].range}, push,
                      words_in(matte, end - begin));
  });
}

}  // namespace cameo::vulkan
