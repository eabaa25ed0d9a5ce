// Measures how far a sound's clock has drifted from its video's.
#pragma once

#include "kernels/vision/check/drift_fit.h"
#include "kernels/vision/check/step_filter.h"

namespace cameo::vision {

// Each stream's lateness is how much later it is stamped than its count of samples or frames says,
// without steps. The sound is late by its own lateness less the video's, at the same running time.
// Either stream may run far ahead of the other.
class SoundSync {
 public:
  // The limits are in milliseconds.
  SoundSync(double most_early, double most_late) : most_early_(most_early), most_late_(most_late) {}

  void restart();

  void add_video(Nanoseconds time, double lateness) { video_.add(time, lateness); }
  // `duration` is that of the samples. After a loss, the count is set right again.
  void add_sound(Nanoseconds time, double duration, bool after_loss);

  // Judges the next running time that both streams have reached, if there is one.
  std::optional<std::pair<Nanoseconds, Verdict>> judge_next();

  DriftFit& fit() { return fit_; }

 private:
  // Means over a fifth of a second, which wait for the other stream.
  struct Side {
    void add(Nanoseconds time, double lateness);

    std::deque<Bin> bins;
    Bin open;
    double width = kSecond / 5;
  };

  std::optional<Symptom> judge(double time, double offset);

  double most_early_;
  double most_late_;
  Side video_;
  Side sound_;
  std::optional<double> sound_due_;
  double sound_lateness_ = 0;
  StepFilter sound_steps_;
  std::optional<Bin> start_;
  bool outside_ = false;
  DriftFit fit_;
};

}  // namespace cameo::vision
