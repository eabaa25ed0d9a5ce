// Measures how fast two clocks drift apart, through their jitter, in constant memory.
#pragma once

#include <deque>

#include "kernels/vision/check/finding.h"

namespace cameo::vision {

// The mean of some measurements of an offset. Both are in nanoseconds.
struct Bin {
  double time = 0;
  double offset = 0;
  int64_t count = 0;

  void add(const Bin& other) {
    count += other.count;
    const double fraction = static_cast<double>(other.count) / static_cast<double>(count);
    time += (other.time - time) * fraction;
    offset += (other.offset - offset) * fraction;
  }
};

// Halves an even number of bins.
void merge_neighbours(std::deque<Bin>& bins);

// Measurements over time. Whenever they would fill more than `room` bins, neighbours merge.
class Trail {
 public:
  explicit Trail(size_t room) : room_(room) {}

  // Returns whether that completed a bin.
  bool add(double time, double offset);

  std::deque<Bin> bins;

 private:
  size_t room_;
  int64_t bin_size_ = 1;
  Bin open_;
};

struct Drift {
  double ppm = 0;
  double milliseconds = 0;  // Since the measurement began.

  std::vector<Field> fields() const { return {{"ppm", ppm}, {"drift-ms", milliseconds}}; }
};

// A straight line through the last few minutes.
class DriftFit {
 public:
  void add(double time, double offset);
  // Starts again, after a break in either clock. What was measured for the plot stays.
  void restart();

  // Returns nothing until there are enough measurements.
  std::optional<Drift> drift() const;
  // Returns whether the drift is beyond the limit, or nothing while the jitter leaves that open. It
  // has to be known to within about 3%, or at the end of the stream to within 7%.
  std::optional<bool> exceeds(double most_ppm, bool at_end) const;

  // The offsets since the last call, counted from the start of their measurement.
  std::deque<Bin> take_plot();

 private:
  static constexpr size_t kBins = 64;

  void fit();

  Trail trail_{kBins};
  Trail plot_{kBins};
  std::optional<Bin> start_;  // The first measurement.
  double latest_ = 0;         // The time of the last.
  bool sliding_ = false;
  double zero_ = 0;  // The line's offset at the start.
  double slope_ = 0;
  double slope_error_ = 0;
  std::optional<Drift> drift_;
};

}  // namespace cameo::vision
