// Measures time on the clock.
#pragma once

#include <chrono>
#include <utility>

namespace cameo {

class Stopwatch {
 public:
  // Seconds since the last lap, or since the start.
  double lap() {
    const Clock::time_point earlier = std::exchange(last_, Clock::now());
    return std::chrono::duration<double>(last_ - earlier).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point last_ = Clock::now();
};

}  // namespace cameo
