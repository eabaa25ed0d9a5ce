// Judges the pictures of a stream by their signal statistics.
#pragma once

#include "kernels/ops/measure/commands.h"
#include "kernels/vision/check/finding.h"

namespace cameo::vision {

struct PictureLimits {
  double freeze_time = 2;  // In seconds.
  double black_time = 2;
  double black_level = 0.1;  // From 0 for black to 1 for white.
  double gamut_area = 0.01;  // EBU R 103's.
};

class PictureJudge {
 public:
  // After a seek, a run of equal or black frames starts again.
  void restart() { *this = {}; }

  void judge(const FrameInfo& frame, const SignalStats::Counts& counts, const Moment& moment,
             const PictureLimits& limits, Verdicts& verdicts);

 private:
  std::optional<uint32_t> hash_;
  Nanoseconds same_since_ = 0;
  std::optional<Nanoseconds> black_since_;
};

}  // namespace cameo::vision
