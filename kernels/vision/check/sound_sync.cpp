#include "kernels/vision/check/sound_sync.h"

#include <cmath>
#include <utility>

#include "kernels/core/error.h"

namespace cameo::vision {

void SoundSync::Side::add(Nanoseconds time, double lateness) {
  constexpr size_t kRoom = 4096;
  const auto at = static_cast<double>(time);
  if (!bins.empty() && at <= bins.back().time) return;
  open.add({at, lateness, 1});
  if (at - open.time < width / 2) return;
  bins.push_back(std::exchange(open, {}));
  if (bins.size() == kRoom) {
    merge_neighbours(bins);
    width *= 2;
  } else if (bins.size() <= 2) {
    width = Side().width;
  }
}

void SoundSync::restart() {
  video_ = sound_ = {};
  sound_due_.reset();
  start_.reset();
  fit_.restart();
}

void SoundSync::add_sound(Nanoseconds time, double duration, bool after_loss) {
  if (sound_due_ && !after_loss) sound_lateness_ += static_cast<double>(time) - *sound_due_;
  sound_due_ = static_cast<double>(time) + duration;
  sound_.add(time, sound_steps_.add(sound_lateness_));
}

std::optional<std::pair<Nanoseconds, Verdict>> SoundSync::judge_next() {
  std::deque<Bin>& video = video_.bins;
  while (!sound_.bins.empty()) {
    const Bin sound = sound_.bins.front();
    while (video.size() > 2 && video[1].time < sound.time) video.pop_front();
    if (video.size() < 2 || video[1].time < sound.time) break;
    sound_.bins.pop_front();
    const double along = (sound.time - video[0].time) / (video[1].time - video[0].time);
    if (along < -1) continue;  // The sound began before the video.
    const double offset = sound.offset - std::lerp(video[0].offset, video[1].offset, along);
    return {{std::llround(sound.time), {Kind::av_drift, judge(sound.time, offset)}}};
  }
  return std::nullopt;
}

std::optional<Symptom> SoundSync::judge(double time, double offset) {
  // The condition ends only well inside the limits.
  constexpr double kHysteresis = 0.9;
  if (!start_) start_ = {time, offset};
  fit_.add(time, offset);
  const double late = (offset - start_->offset) / kMillisecond;
  const double limit = late > 0 ? most_late_ : most_early_;
  outside_ = std::abs(late) > limit * (outside_ ? kHysteresis : 1);
  if (!outside_) return std::nullopt;
  const double mean_ppm = (offset - start_->offset) / (time - start_->time) * 1e6;
  const Drift drift{fit_.drift().value_or(Drift{mean_ppm}).ppm, late};
  return Symptom{
      text("The sound has drifted to ", rounded(std::abs(late), 0), " ms ",
           late > 0 ? "late" : "early", ", at ", rounded(std::abs(drift.ppm), 0),
           " ppm; the limit is ", rounded(limit, 0),
           " ms. Lock both sources to one clock, or put audiorate and videorate after them."),
      drift.fields()};
}

}  // namespace cameo::vision
