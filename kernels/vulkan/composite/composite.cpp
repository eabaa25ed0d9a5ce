#include "kernels/vulkan/composite/kernels.h"

#include <bit>

#include "kernels/vulkan/arguments.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kBlendShader[] =
#include "kernels/vulkan/composite/blend.spv.inc"
    ;
constexpr uint32_t kBlurShader[] =
#include "kernels/vulkan/composite/blur.spv.inc"
    ;
constexpr uint32_t kShrinkShader[] =
#include "kernels/vulkan/composite/shrink.spv.inc"
    ;

// One byte of the result for each byte of a group.
template <class ValueOf>
uint32_t pack_group(const PlaneLayout& layout, const ValueOf& value_of) {
  uint32_t word = 0;
  for (int byte = 0; byte < layout.group_bytes; ++byte) {
    word |= static_cast<uint32_t>(value_of(layout.bytes[byte].component)) << (8U * byte);
  }
  return word;
}

void record_plane(Recorder& recorder, const Blend& blend, int plane) {
  require_words(blend.to.planes[plane]);
  const PlaneLayout layout = blend.to.format->layout(plane);
  const auto* picture = std::get_if<Frame>(&blend.foreground);
  const auto* cells = std::get_if<Grid>(&blend.background);
  const auto colour_of = [&](const Codes* codes) {
    return pack_group(layout, [&](int c) { return codes != nullptr ? (*codes)[c] : 0; });
  };
  const ShaderAxis mask_x(blend.mask_x(layout, 0));
  const ShaderAxis cells_x(blend.cells_x(layout, 0));

  struct {
    std::array<int, 4> mask_starts, cell_starts;
    ShaderAxis mask_y, cells_y;
    int mask_step, mask_unit, mask_width, cell_step, cell_unit, cell_width;
    uint32_t components, foreground_or_tint, background;
    int row_bytes, first_row, end_row;
    uint32_t from_base, from_stride, to_base, to_stride;
  } push{{},
         {},
         ShaderAxis(blend.mask_y(layout)),
         ShaderAxis(blend.cells_y(layout)),
         mask_x.step,
         mask_x.unit,
         mask_x.count,
         cells_x.step,
         cells_x.unit,
         cells_x.count,
         pack_group(layout, [](int component) { return component; }),
         picture != nullptr ? std::bit_cast<uint32_t>(blend.tint)
                            : colour_of(std::get_if<Codes>(&blend.foreground)),
         colour_of(std::get_if<Codes>(&blend.background)),
         layout.row_bytes(blend.to.size)};
  for (int byte = 0; byte < layout.group_bytes; ++byte) {
    push.mask_starts[byte] = ShaderAxis(blend.mask_x(layout, byte)).start;
    push.cell_starts[byte] = ShaderAxis(blend.cells_x(layout, byte)).start;
  }
  const Kernel kernel{kBlendShader,
                      {static_cast<uint32_t>(layout.group_bytes), picture != nullptr ? 1U : 0U,
                       cells != nullptr ? 1U : 0U, blend.tint > 0 ? 1U : 0U}};

  in_bands(
      recorder, layout.rows(blend.to.size),
      [&](int begin, int end) {
        return Bands{Band(blend.to, plane, begin, end - 1),
                     picture != nullptr ? Band(*picture, plane, begin, end - 1) : Band()};
      },
      [&](int begin, int end, const Bands& bands) {
        push.first_row = begin;
        push.end_row = end;
        push.to_base = bands[0].base;
        push.to_stride = bands[0].stride;
        push.from_base = bands[1].base;
        push.from_stride = bands[1].stride;
        recorder.dispatch(kernel,
                          {bands[0].range, mask_range(blend.mask), bands[1].range,
                           cells != nullptr ? cell_range(*cells) : Range{}},
                          push, static_cast<size_t>(end - begin) * divide_up(push.row_bytes, 4));
      });
}

}  // namespace

void record(Recorder& recorder, const Shrink& shrink) {
  const Frame& frame = shrink.frame;
  const size_t row_bytes = cell_bytes({shrink.to.size.width, 1});
  const auto bands_of = [&](int begin, int end) {
    const int bottom = std::min(end * shrink.cell, frame.size.height) - 1;
    Bands bands;
    for (int c = 0; c < 3; ++c) {
      const Component& component = frame.format->components[c];
      bands[c] = {frame, component.plane, (begin * shrink.cell) >> component.shift_y,
                  bottom >> component.shift_y};
    }
    return bands;
  };
  in_bands(recorder, shrink.to.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const Range to{shrink.to.buffer, begin * row_bytes, (end - begin) * row_bytes};
    const struct {
      ShaderAxis mask_x, mask_y;
      Size frame;
      std::array<Source, 3> sources;
      int cell, first_row, end_row;
      uint32_t lead;
    } push{ShaderAxis(Axis::stretch(shrink.mask.size.width, frame.size.width)),
           ShaderAxis(Axis::stretch(shrink.mask.size.height, frame.size.height)),
           frame.size,
           sources_of(frame, bands),
           shrink.cell,
           begin,
           end,
           to.lead()};
    recorder.dispatch({kShrinkShader},
                      {to, bands[0].range, bands[1].range, bands[2].range, mask_range(shrink.mask)},
                      push, static_cast<size_t>(end - begin) * shrink.to.size.width);
  });
}

void record(Recorder& recorder, const Blur& blur) {
  const struct {
    Size size;
    int radius;
    float falloff;
  } push{blur.cells.size, blur.radius(), blur.falloff()};
  const Range cells = cell_range(blur.cells);
  const Range scratch = cell_range({blur.scratch, blur.cells.size});
  recorder.dispatch({kBlurShader, {0}}, {scratch, cells}, push, push.size.area());
  recorder.dispatch({kBlurShader, {1}}, {cells, scratch}, push, push.size.area());
}

void record(Recorder& recorder, const Blend& blend) {
  for (int plane = 0; plane < blend.to.format->plane_count(); ++plane) {
    record_plane(recorder, blend, plane);
  }
}

}  // namespace cameo::vulkan
