#include "kernels/vision/check/picture_judge.h"

#include <utility>

#include "kernels/core/error.h"

namespace cameo::vision {
namespace {

double fraction_of(uint32_t pixels, const FrameInfo& frame) {
  return pixels / static_cast<double>(frame.size.area());
}

std::vector<Field> fields_of(const FaultCount& faults, const FrameInfo& frame, int64_t value) {
  return {{"fraction", fraction_of(faults.count, frame)},
          {"x", int64_t{faults.x()}},
          {"y", int64_t{faults.y()}},
          {"value", value},
          {"pixels", int64_t{faults.count}}};
}

std::optional<Symptom> illegal_values(const FrameInfo& frame, const FaultCount& faults) {
  if (faults.count == 0) return std::nullopt;
  const std::string where = text(counted(faults.count, "pixel"), faults.count == 1 ? " is" : " are",
                                 " illegal. The first, at ", faults.x(), ",", faults.y(), ", has ");
  if (faults.value > frame.format->max_code()) {
    const int padding = faults.value >> 10;
    const int code = faults.value & frame.format->max_code();
    const int stored =
        frame.format->packing == Packing::high_bits ? code << 6 | padding : faults.value;
    return Symptom{
        text(where, "padding bits set beside its code of ", code,
             ". Correct the source, or check that its frames really are ", frame.format->name, "."),
        fields_of(faults, frame, stored)};
  }
  const Legality legality(frame);
  return Symptom{
      text(where, "the code ", faults.value, ", outside ", legality.least_code, " to ",
           legality.most_code,
           ". Limit the levels, or say in the caps' colorimetry that the range is full."),
      fields_of(faults, frame, faults.value)};
}

std::optional<Symptom> out_of_gamut(const FrameInfo& frame, const FaultCount& faults, double most) {
  const double fraction = fraction_of(faults.count, frame);
  if (fraction <= most) return std::nullopt;
  const Legality legality(frame);
  return Symptom{
      text(rounded(100 * fraction, 1), "% of the picture is outside EBU R 103's range of ",
           legality.code_of(legality.low), " to ", legality.code_of(legality.high), ". At ",
           faults.x(), ",", faults.y(), ", luma, red, green or blue is ", faults.value,
           ". Lower the gain or the saturation, or check the caps' colorimetry."),
      fields_of(faults, frame, faults.value)};
}

std::optional<Symptom> lasted(Nanoseconds duration, double most, const char* what,
                              const char* cure) {
  // Timestamps are rounded, to milliseconds at worst.
  if (duration + kMillisecond < most * kSecond) return std::nullopt;
  return Symptom{
      text("The picture has been ", what, " for ", rounded(duration / kSecond, 1), " s. ", cure),
      {{"duration-ms", duration / kMillisecond}},
      0,
      duration};
}

}  // namespace

void PictureJudge::judge(const FrameInfo& frame, const SignalStats::Counts& counts,
                         const Moment& moment, const PictureLimits& limits, Verdicts& verdicts) {
  constexpr double kMostBright = 0.001;
  verdicts.push_back({Kind::illegal_value, illegal_values(frame, counts.illegal)});
  verdicts.push_back({Kind::out_of_gamut, out_of_gamut(frame, counts.gamut, limits.gamut_area)});

  const bool same = std::exchange(hash_, counts.hash) == counts.hash;
  if (!same) same_since_ = moment.elapsed;
  std::optional<Symptom> black;
  std::optional<Symptom> freeze;
  if (fraction_of(counts.bright, frame) <= kMostBright) {
    if (!black_since_) black_since_ = moment.elapsed;
    black = lasted(moment.elapsed - *black_since_, limits.black_time, "black",
                   "Check the source's signal, its lens and the light.");
  } else {
    black_since_.reset();
  }
  if (same && !black) {
    freeze = lasted(moment.elapsed - same_since_, limits.freeze_time, "frozen",
                    "Look for a source that has stalled and repeats its last frame.");
  }
  verdicts.push_back({Kind::freeze, std::move(freeze)});
  verdicts.push_back({Kind::black, std::move(black)});
}

}  // namespace cameo::vision
