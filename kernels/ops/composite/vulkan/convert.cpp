#include "kernels/ops/composite/commands.h"
#include "kernels/ops/composite/convert.spv.h"
#include "kernels/ops/composite/vulkan/planes.h"

namespace cameo::vulkan {
namespace {

// The rows of a source's component that some rows of the target are made from.
Band band_of(const Convert& convert, int index, int kind, int begin, int end) {
  const Resampling& resampling = *convert.resampling;
  const Component& component = convert.from.format->components[index];
  const Resampling::Filter& filter = resampling.down[kind][Resampling::kind_of(component)];
  const uint32_t* firsts = resampling.taps(filter, 0);
  const uint32_t* lasts = resampling.taps(filter, filter.taps - 1);
  return {
      convert.from, component.plane,
      static_cast<int>(*std::min_element(firsts + begin, firsts + end) >> Resampling::kIndexShift),
      static_cast<int>(*std::max_element(lasts + begin, lasts + end) >> Resampling::kIndexShift)};
}

void record_plane(Recorder& recorder, const Convert& convert, int plane) {
  const Frame& from = convert.from;
  const Frame& to = convert.to;
  require_words(to.planes[plane]);
  const PlaneLayout layout = to.format->layout(plane);
  const int alpha = from.format->has_alpha ? kAlpha : 0;
  const Codes black = encode_colour(0, *to.format, to.colorimetry);
  const Range entries{convert.entries, 0, convert.resampling->entries.size() * sizeof(uint32_t)};
  // A plane has both kinds only if they have the same rows.
  const int kind = Resampling::kind_of(to.format->components[layout.samples[0].component]);
  const auto bands_of = [&](int begin, int end) {
    const auto band = [&](int index) { return band_of(convert, index, kind, begin, end); };
    return std::array{Band(to, plane, begin, end - 1), band(0), band(1), band(2), band(alpha)};
  };
  const auto emit = [&](int begin, int end, const std::array<Band, 5>& bands) {
    const Target target(to, plane, begin, end, bands[0]);
    recorder.dispatch(
        ConvertShader{
            .constants{.packing = layout.packing},
            .buffers{.output = bands[0].range,
                     .component0 = bands[1].range,
                     .component1 = bands[2].range,
                     .component2 = bands[3].range,
                     .alpha = bands[4].range,
                     .entries = entries},
            .push{.matrix = convert.matrix(),
                  .target = target,
                  .sources = std::array{Source(from, 0, bands[1]), Source(from, 1, bands[2]),
                                        Source(from, 2, bands[3]), Source(from, alpha, bands[4])},
                  .black = halves(black[0], black[1]),
                  .options = layout.group_samples | convert.margin() << 8 |
                             int{convert.multiplies()} << 16 | int{convert.copies_alpha()} << 24}},
        target.words(layout.packing));
  };
  // Bands hold only four, so the output's are split first and the sources' within them.
  const auto output_of = [&](int begin, int end) { return Bands{bands_of(begin, end)[0]}; };
  in_bands(recorder, to.rows(plane), output_of, [&](int top, int bottom, const Bands& /*output*/) {
    const auto sources_in = [&](int begin, int end) {
      const auto bands = bands_of(top + begin, top + end);
      return Bands{bands[1], bands[2], bands[3], bands[4]};
    };
    in_bands(recorder, bottom - top, sources_in, [&](int begin, int end, const Bands& /*sources*/) {
      emit(top + begin, top + end, bands_of(top + begin, top + end));
    });
  });
}

}  // namespace

void record(Recorder& recorder, const Convert& convert) {
  for (int plane = 0; plane < convert.to.format->plane_count(); ++plane) {
    record_plane(recorder, convert, plane);
  }
}

}  // namespace cameo::vulkan
