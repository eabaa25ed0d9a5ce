#include "kernels/vision/check/step_filter.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/vision/check/finding.h"

namespace cameo::vision {
namespace {

// These count measurements, of which a second has some 30 to 100.
constexpr size_t kHistory = 64;
constexpr size_t kToSettle = 4;
constexpr int kToLast = 300;

void keep_latest(std::deque<double>& values, double value, size_t count) {
  values.push_back(value);
  if (values.size() > count) values.pop_front();
}

double range_of(const std::deque<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return most - least;
}

double latest_mean(const std::deque<double>& values) {
  const auto count = static_cast<ptrdiff_t>(std::min(values.size(), kToSettle));
  return std::accumulate(values.end() - count, values.end(), 0.0) / static_cast<double>(count);
}

}  // namespace

// The usual change covers jitter and fast drift. The range covers a source that stamps in bursts,
// whose rare jumps only make up for its many small changes.
double StepFilter::least_step() const {
  constexpr double kRounding = 2.5 * kMillisecond;  // Containers round to milliseconds.
  std::vector<double> changes(changes_.begin(), changes_.end());
  const auto median = changes.begin() + (std::ssize(changes) - 1) / 2;
  std::ranges::nth_element(changes, median);
  return std::max({kRounding, 4 * *median, 2 * range_of(levels_)});
}

void StepFilter::remove_step() {
  if (!origin_) origin_ = {latest_mean(levels_), removed_};
  removed_ += latest_mean(held_) - latest_mean(levels_);
  held_.clear();
}

double StepFilter::add(double offset) {
  const double before = std::exchange(last_offset_, offset);
  keep_latest(changes_, levels_.empty() ? 0 : std::abs(offset - before), kHistory);
  if (levels_.empty()) return levels_.emplace_back(offset);
  const double least = least_step();

  // A delay that is worked off was no step, and working it off is no drift.
  if (origin_ && std::abs(offset - origin_->removed - origin_->level) <= least / 2) {
    removed_ = origin_->removed;
    origin_.reset();
    levels_ = {offset - removed_};
  }
  if (origin_ && ++origin_->age > kToLast) origin_.reset();

  const double level = offset - removed_;
  if (std::abs(level - levels_.back()) <= least) {
    held_.clear();
    keep_latest(levels_, level, kHistory);
  } else {
    keep_latest(held_, level, kToSettle);
    if (held_.size() == kToSettle && range_of(held_) <= least) remove_step();
  }
  return levels_.back();
}

}  // namespace cameo::vision
