#include "kernels/vulkan/arguments.h"
#include "kernels/vulkan/measure/kernels.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kCountWordsShader[] =
#include "kernels/vulkan/measure/count_words.spv.inc"
    ;
constexpr uint32_t kFingerprintShader[] =
#include "kernels/vulkan/measure/fingerprint.spv.inc"
    ;
constexpr uint32_t kSurveyShader[] =
#include "kernels/vulkan/measure/survey.spv.inc"
    ;

template <class Counts>
Range range_of(const CountsAt<Counts>& counts) {
  return {counts.buffer, counts.offset, sizeof(Counts)};
}

// `others` is null for a mask.
void count_words(Recorder& recorder, const Range& to, const Range& words, const BufferPtr& others) {
  constexpr size_t kWordsEach = 16;  // As in count_words.comp.
  const size_t piece = recorder.device().binding_limit() / kTensorAlignment * kTensorAlignment;
  for (size_t offset = 0; offset < words.size; offset += piece) {
    const size_t size = std::min(piece, words.size - offset);
    const std::array<uint32_t, 2> push{static_cast<uint32_t>(size / 4), to.lead() / 4};
    recorder.dispatch({kCountWordsShader, {others ? 0U : 1U}},
                      {to, {words.buffer, offset, size}, {others, offset, size}}, push,
                      round_up(size / 4, kWordsEach * kGroupSize) / kWordsEach);
  }
}

}  // namespace

void record(Recorder& recorder, const Survey& survey) {
  constexpr Size kTile{kGroupSize - 2 * Legality::kReach, 8};  // As in survey.comp.
  const Frame& frame = survey.frame;
  const bool deep_alpha = frame.format->has_alpha && frame.format->depth > 8;
  const int last = deep_alpha ? kAlpha : 2;
  const Range to = range_of(survey.to);
  const auto bands_of = [&](int begin, int end) {
    Bands bands;
    for (int c = 0; c <= last; ++c) {
      const Component& component = frame.format->components[c];
      bands[c] = {frame, component.plane, std::max(begin - 1, 0) >> component.shift_y,
                  std::min(end, frame.size.height - 1) >> component.shift_y};
    }
    return bands;
  };
  in_bands(recorder, frame.size.height, bands_of, [&](int begin, int end, const Bands& bands) {
    const struct {
      Size frame;
      std::array<Source, 3> sources;
      Source alpha;
      Legality legality;
      int black_code, first_row, end_row;
      VkBool32 is_rgb, has_deep_alpha;
      uint32_t lead;
    } push{frame.size,
           sources_of(frame, bands),
           Source(frame, last, bands[last]),
           Legality(frame),
           survey.black_code,
           begin,
           end,
           frame.format->family == Family::rgb ? VK_TRUE : VK_FALSE,
           deep_alpha ? VK_TRUE : VK_FALSE,
           to.lead() / 4};
    const size_t tiles =
        divide_up(frame.size.width, kTile.width) * divide_up(end - begin, kTile.height);
    for (const uint32_t values : {0U, 1U}) {
      recorder.dispatch({kSurveyShader, {values}},
                        {to, bands[0].range, bands[1].range, bands[2].range, bands[3].range}, push,
                        kGroupSize * (values != 0 ? 2 : tiles));
    }
  });
}

void record(Recorder& recorder, const Fingerprint& print) {
  constexpr size_t kRowBytes = sizeof(Fingerprint::Row);
  const Frame& frame = print.frame;
  for (int c = 0; c < visible_components(*frame.format); ++c) {
    const Component& component = frame.format->components[c];
    const Size samples = component.samples(frame.size);
    const auto bands_of = [&](int begin, int end) {
      Bands bands{Band(frame, component.plane, begin, end - 1)};
      bands[1].range = {print.to, (Fingerprint::first_row(frame, c) + begin) * kRowBytes,
                        (end - begin) * kRowBytes};
      return bands;
    };
    in_bands(recorder, samples.height, bands_of, [&](int begin, int end, const Bands& bands) {
      const Range& to = bands[1].range;
      const struct {
        Source source;
        int width, first_row;
        uint32_t lead;
      } push{Source(frame, c, bands[0]), samples.width, begin, to.lead() / uint32_t{kRowBytes}};
      recorder.dispatch({kFingerprintShader}, {to, bands[0].range}, push,
                        size_t{kGroupSize} * (end - begin));
    });
  }
}

void record(Recorder& recorder, const CountChanges& changes) {
  count_words(recorder, range_of(changes.to), {changes.after, 0, changes.after->size()},
              changes.before);
}

void record(Recorder& recorder, const SurveyMask& survey) {
  count_words(recorder, range_of(survey.to), mask_range(survey.mask), nullptr);
}

}  // namespace cameo::vulkan
