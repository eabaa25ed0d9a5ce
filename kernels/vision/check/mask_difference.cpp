#include "kernels/vision/check/mask_difference.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/error.h"

namespace cameo::vision {
namespace {

constexpr int kFarthestShift = 8;

std::vector<float> alphas_of(const Grid& mask) {
  const float* values = mask.buffer->read_floats();
  std::vector<float> alphas(mask.size.area());
  std::transform(values, values + alphas.size(), alphas.begin(), clamp_unit);
  return alphas;
}

class ShiftSearch {
 public:
  ShiftSearch(const std::vector<float>& actual, const std::vector<float>& expected, Size size)
      : actual_(actual),
        expected_(expected),
        size_(size),
        reach_(std::min(kFarthestShift, std::min(size.width, size.height) / 8)) {}

  // The shift of the expected mask that explains most of the difference, if one does.
  std::optional<Point> find() {
    constexpr double kFinest = 1.0 / 32;
    constexpr double kMostLeft = 0.3;
    if (reach_ == 0) return std::nullopt;
    const double unshifted = least_ = difference({});
    try_around(reach_, 1);
    for (int parts = 2; 1.0 / parts >= kFinest; parts *= 2) try_around(1, 1.0 / parts);
    if (least_ >= kMostLeft * unshifted) return std::nullopt;
    return best_;
  }

 private:
  void try_around(int steps, double step) {
    const Point centre = best_;
    for (int y = -steps; y <= steps; ++y) {
      for (int x = -steps; x <= steps; ++x) {
        const Point shift{centre.x + x * step, centre.y + y * step};
        const double left = difference(shift);
        // Along a straight edge any shift fits, and the shortest is meant.
        const bool shorter = std::hypot(shift.x, shift.y) < std::hypot(best_.x, best_.y);
        if (left < least_ || (left == least_ && shorter)) {
          least_ = left;
          best_ = shift;
        }
      }
    }
  }

  // It leaves out the border, where nobody knows what a shift brings in.
  double difference(Point shift) const {
    const int margin = reach_ + 2;
    const int left = static_cast<int>(std::floor(-shift.x));
    const int top = static_cast<int>(std::floor(-shift.y));
    const auto across = static_cast<float>(-shift.x - left);
    const auto down = static_cast<float>(-shift.y - top);
    double total = 0;
    for (int y = margin; y < size_.height - margin; ++y) {
      const float* row = &actual_[y * size_.width];
      const float* above = &expected_[(y + top) * size_.width + left];
      const float* below = above + size_.width;
      float sum = 0;
      for (int x = margin; x < size_.width - margin; ++x) {
        const float upper = above[x] + (above[x + 1] - above[x]) * across;
        const float lower = below[x] + (below[x + 1] - below[x]) * across;
        sum += std::abs(row[x] - upper - (lower - upper) * down);
      }
      total += sum;
    }
    return total;
  }

  const std::vector<float>& actual_;
  const std::vector<float>& expected_;
  Size size_;
  int reach_;
  Point best_;
  double least_ = 0;
};

}  // namespace

Verdicts compare_masks(const Grid& actual, const Grid& expected, double tolerance,
                       const std::string& device, const std::string& driver) {
  require(actual.size == expected.size, "masks of two sizes are compared");
  const std::vector<float> ours = alphas_of(actual);
  const std::vector<float> theirs = alphas_of(expected);
  int64_t wrong = 0;
  int64_t first = 0;
  float largest = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    const float difference = std::abs(ours[i] - theirs[i]);
    largest = std::max(largest, difference);
    if (difference > tolerance && wrong++ == 0) first = static_cast<int64_t>(i);
  }
  Verdicts verdicts{{Kind::mask_offset}, {Kind::mask_mismatch}};
  if (wrong == 0) return verdicts;

  const std::string mask =
      text("The mask from ", device, driver.empty() ? "" : " (" + driver + ")");
  const char* cure = " Update the driver or set backend=cpu on cameosegment, and report this.";
  std::vector<Field> fields{{"device", device}, {"driver", driver}};
  if (const auto shift = ShiftSearch(ours, theirs, actual.size).find()) {
    fields.insert(fields.begin(), {{"dx", shift->x}, {"dy", shift->y}});
    verdicts[0].symptom = {
        text(mask, " lies ", rounded(shift->x, 2), " of its pixels to the right of the CPU's, and ",
             rounded(shift->y, 2), " below.", cure),
        fields};
    return verdicts;
  }
  const double fraction = static_cast<double>(wrong) / static_cast<double>(ours.size());
  const int64_t row = first / actual.size.width;
  fields.insert(fields.begin(),
                {{"fraction", fraction}, {"first-row", row}, {"difference", double{largest}}});
  verdicts[1].symptom = {text(mask, " differs from the CPU's in ", counted(wrong, "pixel"),
                              ", from row ", row, " on, by up to ", rounded(largest, 3), ".", cure),
                         fields};
  return verdicts;
}

Grid Recomputer::recompute(const Inference& inference) {
  // Enough for the two automatic models of two segmenters.
  constexpr size_t kMostNetworks = 4;
  auto network = std::find_if(networks_.begin(), networks_.end(), [&](const MaskNetwork& each) {
    return each.model() == inference.model;
  });
  if (network == networks_.end()) {
    if (networks_.size() == kMostNetworks) networks_.erase(networks_.begin());
    network = networks_.emplace(networks_.end(), backend_, inference.model);
  }
  std::vector<Command> commands;
  network->sample(pyramids_.complete(inference.source, commands), inference.crop, inference.gain,
                  commands);
  Grid output = network->run(commands);
  backend_.submit(commands);
  return output;
}

}  // namespace cameo::vision
