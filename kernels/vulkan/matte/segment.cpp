// The commands around a segmentation model.
#include "kernels/vulkan/arguments.h"
#include "kernels/vulkan/matte/kernels.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kFindPeopleShader[] =
#include "kernels/vulkan/matte/find_people.spv.inc"
    ;
constexpr uint32_t kSampleAreaShader[] =
#include "kernels/vulkan/matte/sample_area.spv.inc"
    ;
constexpr uint32_t kSmoothShader[] =
#include "kernels/vulkan/matte/smooth.spv.inc"
    ;
constexpr uint32_t kWatchShader[] =
#include "kernels/vulkan/matte/watch.spv.inc"
    ;

int halves(int low, int high) { return low | high << 16; }
int halves(Size size) { return halves(size.width, size.height); }

Range range_of(const Changes& changes) { return {changes.buffer, 0, changes.bytes()}; }

}  // namespace

void record(Recorder& recorder, const SampleArea& sample) {
  const Frame& frame = sample.frame;
  const Size size = sample.stored_size();
  const Range to{sample.to, sample.to_offset, cell_bytes(size)};
  SampleArea::Placement placement = sample.placement();
  placement.origin += static_cast<int>(to.lead() / cell_bytes({1, 1}));
  const auto bands_of = [&](int begin, int end) {
    Bands bands;
    for (int c = 0; c < 3; ++c) {
      bands[c] = {frame, frame.format->components[c].plane, sample.rows(c)[begin].first(),
                  sample.rows(c)[end - 1].last()};
    }
    return bands;
  };
  in_bands(recorder, size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const struct {
      ColourMatrix matrix;
      int frame, corner, crop, size, rows;
      std::array<Source, 3> sources;
      SampleArea::Placement placement;
      int least_rows;
    } push{rgb_from_codes(*frame.format, frame.colorimetry),
           halves(frame.size),
           halves(sample.crop.left, sample.crop.top),
           halves(sample.crop.size),
           halves(size),
           halves(begin, end),
           sources_of(frame, bands),
           placement,
           frame.interlaced ? 2 : 1};
    recorder.dispatch({kSampleAreaShader}, {to, bands[0].range, bands[1].range, bands[2].range},
                      push, static_cast<size_t>(end - begin) * size.width);
  });
}

void record(Recorder& recorder, const Watch& watch) {
  const Range from{watch.from, watch.from_offset, cell_bytes(watch.size)};
  const struct {
    Size size, blocks;
    uint32_t lead, first;
  } push{watch.size, watch.changes.blocks, from.lead(), watch.first ? 1U : 0U};
  recorder.clear({watch.changes.buffer, 0, sizeof(Changes::Totals)});
  recorder.dispatch({kWatchShader}, {range_of(watch.changes), from}, push, push.blocks.area());
}

void record(Recorder& recorder, const Smooth& smooth) {
  const struct {
    Size size, blocks;
    float hold;
  } push{smooth.mask.size, smooth.changes.blocks, smooth.hold};
  recorder.dispatch({kSmoothShader},
                    {mask_range(smooth.to), mask_range(smooth.mask), mask_range(smooth.earlier),
                     range_of(smooth.changes)},
                    push, push.size.area());
}

void record(Recorder& recorder, const FindPeople& find) {
  const Range to{find.to, find.to_offset, sizeof(FindPeople::Extent)};
  const struct {
    Size size, blocks;
    uint32_t lead;
  } push{find.mask.size, Changes::blocks_of(find.mask.size), to.lead()};
  recorder.clear(to);
  recorder.dispatch({kFindPeopleShader}, {to, mask_range(find.mask)}, push, push.blocks.area());
}

}  // namespace cameo::vulkan
