// Takes steps out of the offset between two clocks, and leaves its drift and its jitter.
#pragma once

#include <deque>
#include <optional>

namespace cameo::vision {

// A step is a jump, well beyond the jitter, after which the offset stays at its new level. A hole
// in the sound makes one, and so does a clock that is set.
class StepFilter {
 public:
  // Takes each measurement in turn, in nanoseconds, and returns it without the steps so far. While
  // a jump may still prove to be a spike, the result stays where it was.
  double add(double offset);

 private:
  // The state before the latest steps, for as long as they may be taken back.
  struct Origin {
    double level;
    double removed;
    int age = 0;
  };

  double least_step() const;
  void remove_step();

  double removed_ = 0;
  double last_offset_ = 0;
  std::deque<double> changes_;  // The sizes of the latest changes of the offset.
  std::deque<double> levels_;   // The latest results.
  std::deque<double> held_;     // The measurements since a jump, less `removed_`.
  std::optional<Origin> origin_;
};

}  // namespace cameo::vision
