#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/vulkan/arguments.h"
#include "kernels/vulkan/kernels.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kConvertColoursShader[] =
#include "kernels/vulkan/convert_colours.spv.inc"
    ;
constexpr uint32_t kCopyPlaneShader[] =
#include "kernels/vulkan/copy_plane.spv.inc"
    ;
constexpr uint32_t kPaintShader[] =
#include "kernels/vulkan/paint.spv.inc"
    ;
constexpr uint32_t kRefinePointsShader[] =
#include "kernels/vulkan/refine_points.spv.inc"
    ;
constexpr uint32_t kSampleRegionShader[] =
#include "kernels/vulkan/sample_region.spv.inc"
    ;

}  // namespace

void record(Recorder& recorder, const CopyFrame& copy) {
  for (int plane = 0; plane < copy.to.format->plane_count(); ++plane) {
    require_words(copy.to.planes[plane]);
    const PlaneLayout layout = copy.to.format->layout(plane);
    const auto bands_of = [&](int begin, int end) {
      return Bands{Band(copy.to, plane, begin, end - 1), Band(copy.from, plane, begin, end - 1)};
    };
    in_bands(recorder, std::min(copy.from.rows(plane), copy.to.rows(plane)), bands_of,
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
               recorder.dispatch({kCopyPlaneShader}, {bands[0].range, bands[1].range}, push,
                                 static_cast<size_t>(end - begin) * divide_up(push.row_bytes, 4));
             });
  }
}

void record(Recorder& recorder, const Paint& paint) {
  const Range from{paint.from, paint.from_offset, paint.from_bytes()};
  const struct {
    int pixels, channels;
    uint32_t lead;
    float low, gain;
  } push{static_cast<int>(paint.to.size.area()), paint.channels,
         from.lead() / uint32_t{sizeof(float)}, paint.low, 1 / (paint.high - paint.low)};
  recorder.dispatch({kPaintShader}, {mask_range(paint.to), from}, push, push.pixels);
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
    } push{rgb_from_codes(*frame.format, frame.colorimetry),
           columns_of(sample.to_samples(0)),
           frame.size.width | frame.size.height << 16,
           sample.size.width | sample.size.height << 16,
           begin | end << 16,
           sources_of(frame, bands),
           sample.low,
           to.lead()};
    recorder.dispatch({kSampleRegionShader, {sample.black_border ? 1U : 0U}},
                      {to, bands[0].range, bands[1].range, bands[2].range}, push,
                      sample.size.area());
  });
}

void record(Recorder& recorder, const ConvertColours& convert) {
  const size_t row_bytes = convert.pixel_bytes() * convert.size.width;
  const auto bands_of = [&](int begin, int end) {
    Bands bands;
    bands[0].range = {convert.pixels, convert.offset + begin * row_bytes,
                      (end - begin) * row_bytes};
    return bands;
  };
  const Kernel kernel{
      kConvertColoursShader,
      {static_cast<uint32_t>(convert.from.transfer), static_cast<uint32_t>(convert.to.transfer),
       convert.samples == ConvertColours::Samples::floats ? 1U : 0U}};
  in_bands(recorder, convert.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const struct {
      ColourMatrix matrix;
      int pixels;
      uint32_t lead;
      float low;
    } push{convert.matrix(), (end - begin) * convert.size.width, bands[0].range.lead() / 8,
           convert.low};
    recorder.dispatch(kernel, {bands[0].range}, push, push.pixels);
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
  recorder.dispatch({kRefinePointsShader}, {{refine.points, 0, refine.points_bytes()}, heat}, push,
                    refine.count);
}

}  // namespace cameo::vulkan
