#include <algorithm>
#include <bit>

#include "kernels/core/error.h"
#include "kernels/vulkan/bands.h"
#include "kernels/vulkan/kernels.h"

namespace cameo::vulkan {
namespace {

// Each struct of plain numbers here mirrors the push constants of its shader.

struct ShaderAxis {
  explicit ShaderAxis(const Axis& axis)
      : step(static_cast<int>(axis.step)),
        start(static_cast<int>(axis.start)),
        unit(static_cast<int>(axis.unit)),
        count(axis.count) {}

  int step, start, unit, count;
};

// The `Source` of shaders/picture.glsl, for one component.
struct Source {
  Source(const Frame& frame, int index, const Band& band) : stride(band.stride) {
    const Component& component = frame.format->components[index];
    base = band.base + component.offset;
    shape = component.step | component.shift_x << 4 | component.shift_y << 8 |
            frame.site_x(index) << 12 | frame.site_y(index) << 16;
  }

  uint32_t base;
  uint32_t stride;
  int shape;
};

std::array<Source, 3> sources_of(const Frame& frame, const Bands& bands) {
  return {Source(frame, 0, bands[0]), Source(frame, 1, bands[1]), Source(frame, 2, bands[2])};
}

// As three vec2: per x, per y, and the origin.
std::array<float, 6> columns_of(const Affine& m) {
  const auto single = [](double value) { return static_cast<float>(value); };
  return {single(m.xx), single(m.yx), single(m.xy), single(m.yy), single(m.x0), single(m.y0)};
}

Range mask_range(const Grid& mask) { return {mask.buffer, 0, mask_bytes(mask.size)}; }
Range cell_range(const Grid& cells) { return {cells.buffer, 0, cell_bytes(cells.size)}; }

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
  const Kernel kernel{Shader::blend,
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

void record(Recorder& recorder, const CopyFrame& copy) {
  for (int plane = 0; plane < copy.to.format->plane_count(); ++plane) {
    require_words(copy.to.planes[plane]);
    const PlaneLayout layout = copy.to.format->layout(plane);
    const auto bands_of = [&](int begin, int end) {
      return Bands{Band(copy.to, plane, begin, end - 1), Band(copy.from, plane, begin, end - 1)};
    };
    in_bands(recorder, layout.rows(copy.to.size), bands_of,
             [&](int begin, int end, const Bands& bands) {
               const struct {
                 int row_bytes, first_row, end_row;
                 uint32_t from_base, from_stride, to_base, to_stride;
               } push{layout.row_bytes(copy.to.size),
                      begin,
                      end,
                      bands[1].base,
                      bands[1].stride,
                      bands[0].base,
                      bands[0].stride};
               recorder.dispatch({Shader::copy_plane}, {bands[0].range, bands[1].range}, push,
                                 static_cast<size_t>(end - begin) * divide_up(push.row_bytes, 4));
             });
  }
}

void record(Recorder& recorder, const Sample& sample) {
  const Frame& frame = sample.frame;
  const size_t row_bytes = cell_bytes({sample.size.width, 1});
  require(sample.to_offset % cell_bytes({1, 1}) == 0, "a sample's output is not aligned to quads");
  const auto bands_of = [&](int begin, int end) {
    Bands bands;
    for (int c = 0; c < 3; ++c) {
      bands[c] = {frame, frame.format->components[c].plane, sample.axis_y(c).tap(begin).first,
                  sample.axis_y(c).tap(end - 1).second};
    }
    return bands;
  };
  in_bands(recorder, sample.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const Range to{sample.to, sample.to_offset + begin * row_bytes, (end - begin) * row_bytes};
    const struct {
      ColourMatrix matrix;
      Size frame, size;
      std::array<Source, 3> sources;
      int first_row, end_row;
      uint32_t lead;
    } push{rgb_from_codes(frame.format->family, frame.colorimetry),
           frame.size,
           sample.size,
           sources_of(frame, bands),
           begin,
           end,
           to.lead()};
    recorder.dispatch({Shader::sample}, {to, bands[0].range, bands[1].range, bands[2].range}, push,
                      static_cast<size_t>(end - begin) * sample.size.width);
  });
}

// Any output may read any row, so a large frame is split by its own rows. Each dispatch then makes
// just the outputs whose first row of component 0 is in its band.
void record(Recorder& recorder, const SampleRegion& sample) {
  const Frame& frame = sample.frame;
  require(sample.to_offset % cell_bytes({1, 1}) == 0, "a sample's output is not aligned to quads");
  const Range to{sample.to, sample.to_offset, cell_bytes(sample.size)};
  const auto bands_of = [&](int begin, int end) {
    Bands bands;
    for (int c = 0; c < 3; ++c) {
      const Component& component = frame.format->components[c];
      bands[c] = {
          frame, component.plane, std::max((begin >> component.shift_y) - 1, 0),
          std::min((end >> component.shift_y) + 1, component.samples(frame.size).height - 1)};
    }
    return bands;
  };
  in_bands(recorder, frame.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const struct {
      ColourMatrix matrix;
      std::array<float, 6> to_samples;
      int frame, size, rows;  // Two halves each.
      std::array<Source, 3> sources;
      float low;
      uint32_t lead;
    } push{rgb_from_codes(frame.format->family, frame.colorimetry),
           columns_of(sample.to_samples(0)),
           frame.size.width | frame.size.height << 16,
           sample.size.width | sample.size.height << 16,
           begin | end << 16,
           sources_of(frame, bands),
           sample.low,
           to.lead()};
    recorder.dispatch({Shader::sample_region, {sample.black_border ? 1U : 0U}},
                      {to, bands[0].range, bands[1].range, bands[2].range}, push,
                      sample.size.area());
  });
}

void record(Recorder& recorder, const RefinePoints& refine) {
  const Range heat{refine.heat, refine.heat_offset, refine.heat_bytes()};
  const struct {
    Size size;
    int count;
    float cell;
    uint32_t lead;
  } push{refine.heat_size, refine.count, refine.cell, heat.lead()};
  recorder.dispatch({Shader::refine_points}, {{refine.points, 0, refine.points_bytes()}, heat},
                    push, refine.count);
}

void record(Recorder& recorder, const JoinMask& join) {
  const struct {
    Size from, to;
    std::array<float, 2> slopes;
    std::array<float, 6> to_source;
    float pull;
  } push{join.from.size, join.to.size, join.edge_slopes(), columns_of(join.to_source), join.pull};
  recorder.dispatch({Shader::join_mask, {join.first ? 1U : 0U}},
                    {mask_range(join.to), mask_range(join.from)}, push, join.to.size.area());
}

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
    recorder.dispatch({Shader::shrink},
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
  recorder.dispatch({Shader::blur, {0}}, {scratch, cells}, push, push.size.area());
  recorder.dispatch({Shader::blur, {1}}, {cells, scratch}, push, push.size.area());
}

void record(Recorder& recorder, const Blend& blend) {
  for (int plane = 0; plane < blend.to.format->plane_count(); ++plane) {
    record_plane(recorder, blend, plane);
  }
}

}  // namespace cameo::vulkan
