#include "kernels/vision/check/drift_fit.h"

#include <cmath>
#include <utility>

namespace cameo::vision {
namespace {

constexpr double kWindow = 256 * kSecond;
constexpr double kLeastSpan = 2 * kSecond;
constexpr size_t kLeastBins = 10;

}  // namespace

void merge_neighbours(std::deque<Bin>& bins) {
  for (size_t i = 0; i < bins.size() / 2; ++i) {
    bins[i] = bins[2 * i];
    bins[i].add(bins[2 * i + 1]);
  }
  bins.resize(bins.size() / 2);
}

bool Trail::add(double time, double offset) {
  open_.add({time, offset, 1});
  if (open_.count < bin_size_) return false;
  bins.push_back(std::exchange(open_, {}));
  if (bins.size() < room_) return true;
  merge_neighbours(bins);
  bin_size_ *= 2;
  return true;
}

void DriftFit::add(double time, double offset) {
  if (!start_) start_ = {time, offset};
  plot_.add(time, offset - start_->offset);
  if (drift_) drift_->milliseconds += slope_ * (time - latest_) / kMillisecond;
  latest_ = time;
  if (!trail_.add(time, offset)) return;
  while (time - trail_.bins.front().time > kWindow && trail_.bins.size() > kBins / 2) {
    trail_.bins.pop_front();
    sliding_ = true;
  }
  fit();
}

void DriftFit::restart() {
  Trail plot = std::move(plot_);
  *this = {};
  plot_ = std::move(plot);
}

// The error comes from how the bins scatter, so jitter that wanders counts in full. So does a step
// that is too small for the StepFilter.
void DriftFit::fit() {
  const std::deque<Bin>& bins = trail_.bins;
  if (!start_ || bins.size() < kLeastBins || bins.back().time - bins.front().time < kLeastSpan) {
    return;
  }
  Bin mean;
  for (const Bin& bin : bins) mean.add({bin.time, bin.offset, 1});
  double spread = 0;
  double joint = 0;
  for (const Bin& bin : bins) {
    spread += (bin.time - mean.time) * (bin.time - mean.time);
    joint += (bin.time - mean.time) * (bin.offset - mean.offset);
  }
  slope_ = joint / spread;
  const auto line = [&](double time) { return mean.offset + slope_ * (time - mean.time); };
  double scatter = 0;
  for (const Bin& bin : bins) scatter += std::pow(bin.offset - line(bin.time), 2);
  slope_error_ = std::sqrt(scatter / static_cast<double>(bins.size() - 2) / spread);
  if (!sliding_) zero_ = line(start_->time);
  drift_ = {slope_ * 1e6, (line(latest_) - zero_) / kMillisecond};
}

std::optional<Drift> DriftFit::drift() const { return drift_; }

std::optional<bool> DriftFit::exceeds(double most_ppm, bool at_end) const {
  // Timestamps that are rounded to milliseconds can gain one without drifting.
  constexpr double kLeastGain = 2 * kMillisecond;
  constexpr double kHysteresis = 0.9;
  if (!drift_) return std::nullopt;
  const double slope = std::abs(slope_);
  if ((slope + 3 * slope_error_) * 1e6 < kHysteresis * most_ppm) return false;
  const double gain = slope * (trail_.bins.back().time - trail_.bins.front().time);
  if (slope * 1e6 > most_ppm && gain >= kLeastGain && slope >= (at_end ? 15 : 35) * slope_error_) {
    return true;
  }
  return std::nullopt;
}

std::deque<Bin> DriftFit::take_plot() { return std::exchange(plot_, Trail(kBins)).bins; }

}  // namespace cameo::vision
