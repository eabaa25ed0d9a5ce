// The One Euro filter: a low-pass whose cut-off rises with speed, so it steadies without lagging.
#pragma once

#include <cmath>
#include <numbers>

namespace cameo::vision {

class OneEuro {
 public:
  struct Tuning {
    double least_cutoff;  // In hertz.
    double beta;          // Hertz for each unit of speed.
  };

  // `seconds` have passed since the last value, and speed is measured in `unit`s a second.
  double operator()(double value, double seconds, const Tuning& tuning, double unit = 1) {
    constexpr double kSpeedCutoff = 1;
    const auto weight = [&](double cutoff) {
      return 1 / (1 + 1 / (2 * std::numbers::pi * cutoff * seconds));
    };
    if (started_) {
      speed_ += weight(kSpeedCutoff) * ((value - raw_) / seconds / unit - speed_);
      smooth_ += weight(tuning.least_cutoff + tuning.beta * std::abs(speed_)) * (value - smooth_);
    } else {
      smooth_ = value;
    }
    started_ = true;
    raw_ = value;
    return smooth_;
  }

 private:
  bool started_ = false;
  double raw_ = 0;
  double smooth_ = 0;
  double speed_ = 0;
};

}  // namespace cameo::vision
