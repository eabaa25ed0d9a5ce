// Works out where people were before the detector found them.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "kernels/core/box.h"

namespace cameo::command {

// Boxes are fractions of the frame.
class LookBack {
 public:
  static constexpr Size kGrid{64, 36};

  struct Sighting {
    uint32_t id;
    Box body;
    Box face;  // It may be empty.
  };

  // Only heads are covered if `heads` is set. `shape` is the frame's width over its height.
  LookBack(bool heads, double shape) : heads_(heads), shape_(shape) {}

  // Takes each frame in turn: its time, its mean luma in each cell of kGrid, and its people.
  void add(double seconds, std::vector<uint8_t> cells, std::span<const Sighting> people);
  // Returns what to cover besides in a frame, by its number.
  std::vector<Box> cover_at(int64_t frame) const;

 private:
  struct Moment {
    int64_t frame;
    double seconds;
    std::vector<uint8_t> cells;
    std::vector<Box> known;  // The people who were found in it.
  };

  void follow_cuts(double seconds, std::span<const uint8_t> cells);
  std::pair<double, double> signs_of(const Sighting& newcomer) const;
  // Returns where a part of somebody may have been, this long before.
  Box reach_of(const Box& part, const Sighting& person, double seconds) const;
  void trace(const Sighting& newcomer);
  void thin_out();

  bool heads_;
  double shape_;
  int64_t frames_ = 0;
  std::deque<Moment> past_;  // Back to the last cut. Older ones lie further apart.
  std::set<uint32_t> present_;
  // The same two, while the last cut may still prove to be a flash.
  std::deque<Moment> before_cut_;
  std::set<uint32_t> present_before_cut_;
  // Each holds from its frame up to the next one's.
  std::map<int64_t, std::vector<Box>> covers_;
};

}  // namespace cameo::command
