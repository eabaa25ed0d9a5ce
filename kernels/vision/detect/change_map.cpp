#include "kernels/vision/detect/change_map.h"

#include <algorithm>

#include "kernels/vision/common/components.h"

namespace cameo::vision {
namespace {

// Differences are of R, G or B, from 0 to 1, at the models' exposure.
constexpr float kLeastChange = 0.045F;
constexpr float kChangePerNoise = 3;
constexpr float kMostNoise = 0.02F;
// A shadow or a reflection seldom makes a larger difference than this.
constexpr float kMarkedChange = 0.16F;
// A cell adds no more than this to the picture's change, and a cut has at least this mean.
constexpr float kMostChange = 0.25F;
constexpr float kCutChange = 0.08F;

// How long a cell counts as active after it has moved.
constexpr float kActiveSeconds = 3;
constexpr float kMomentSeconds = 0.25F;

template <class Test>
double part_of(const Thumbnail& thumbnail, const Box& box, const Test& test) {
  int count = 0;
  thumbnail.for_each_in(box, [&](int cell) { count += test(cell) ? 1 : 0; });
  return 1.0 * count / std::max(thumbnail.cells_in(box).count(), 1);
}

std::vector<uint8_t> cells_outside(const Thumbnail& thumbnail, std::span<const Box> boxes) {
  std::vector<uint8_t> outside(thumbnail.size().area(), 1);
  for (const Box& box : boxes) {
    const Thumbnail::Cells cells = thumbnail.cells_in(box);
    for (ptrdiff_t y = cells.top; y < cells.bottom; ++y) {
      std::fill_n(outside.begin() + y * thumbnail.size().width + cells.left,
                  cells.right - cells.left, 0);
    }
  }
  return outside;
}

}  // namespace

bool ChangeMap::follow(Backend& backend, const Pyramid& frame, Orientation orientation,
                       double seconds) {
  std::swap(now_, before_);
  now_.sample(backend, frame, orientation, staging_);
  const bool continues = !before_.empty() && before_.scene() == now_.scene();
  const float change = continues ? measure_motion(seconds) : 0;
  const bool cut = !continues || is_cut(change);
  last_change_ = cut ? 0 : change;
  // Light changes slowly, so it need not be measured on every frame.
  frames_ = cut ? 0 : frames_ + 1;
  if (frames_ % 4 == 0) highlight_ = now_.highlight();
  exposure_.follow(highlight_, cut);
  if (cut) {
    threshold_ = kLeastChange / gain();
    searched_.assign(now_.colours().begin(), now_.colours().end());
    still_seconds_.assign(searched_.size(), kActiveSeconds);
    background_.assign(searched_.size(), {});
  } else {
    follow_lighting();
  }
  return cut;
}

// Returns the whole picture's change.
float ChangeMap::measure_motion(double seconds) {
  const auto now = now_.colours();
  const auto before = before_.colours();
  // Whole numbers let the compiler add in any order.
  constexpr float kUnit = 0x1p16F;
  const auto most_noise = static_cast<int>(kUnit * kMostNoise / gain());
  const auto most_change = static_cast<int>(kUnit * kMostChange / gain());
  const float threshold = threshold_;
  const auto passed = static_cast<float>(seconds);
  float* still = still_seconds_.data();
  int noise = 0;
  int change = 0;
  for (size_t cell = 0; cell < now.size(); ++cell) {
    const float step = difference(now[cell], before[cell]);
    noise += std::min(static_cast<int>(kUnit * step), most_noise);
    change += std::min(static_cast<int>(kUnit * step), most_change);
    still[cell] = (still[cell] + passed) * (step > threshold ? 0.0F : 1.0F);
  }
  const float per_cell = 1 / (kUnit * now.size());
  threshold_ = std::max(kLeastChange / gain(), kChangePerNoise * noise * per_cell);
  return gain() * change * per_cell;
}

// A camera's own exposure and white balance change every cell alike, and bring nobody in.
void ChangeMap::follow_lighting() {
  constexpr size_t kEvery = 37;
  constexpr float kDark = 0.02F;
  const auto now = now_.colours();
  const auto before = before_.colours();
  Thumbnail::Colour factors{1, 1, 1, 1};
  std::vector<float> ratios;
  for (int c = 0; c < 3; ++c) {
    ratios.clear();
    for (size_t cell = 0; cell < now.size(); cell += kEvery) {
      if (before[cell][c] > kDark && before[cell][c] < 1 - kDark)
        ratios.push_back(now[cell][c] / before[cell][c]);
    }
    if (ratios.size() < 16) continue;
    const auto middle = ratios.begin() + std::ssize(ratios) / 2;
    std::ranges::nth_element(ratios, middle);
    factors[c] = std::clamp(*middle, 0.8F, 1.25F);
  }
  // Small steps are gathered, which saves a pass on most frames.
  for (int c = 0; c < 3; ++c) lighting_[c] *= factors[c];
  if (difference(lighting_, {1, 1, 1}) < 0.005F) return;
  factors = std::exchange(lighting_, {1, 1, 1, 1});
  for (auto* colours : {&searched_, &background_}) {
    for (Thumbnail::Colour& colour : *colours) {
      for (size_t c = 0; c < colour.size(); ++c) colour[c] = std::min(colour[c] * factors[c], 1.0F);
    }
  }
}

// A pan changes every cell too. But it keeps the colours, builds up, and is explained by a shift.
bool ChangeMap::is_cut(float change) const {
  constexpr float kNewColours = 0.35F;
  constexpr float kUnexplained = 0.06F;
  if (change < kCutChange) return false;
  if (now_.histogram_distance(before_, gain()) > kNewColours) return true;
  if (change < 2 * last_change_) return false;
  const auto match = now_.find(before_, Box::of(now_.scene()), {});
  return !match || gain() * match->error > kUnexplained;
}

double ChangeMap::moving(const Box& box) const {
  return part_of(now_, box, [&](int cell) { return still_seconds_[cell] == 0; });
}

double ChangeMap::changed(const Box& box) const {
  return part_of(now_, box, [&](int cell) { return has_changed(cell); });
}

std::optional<double> ChangeMap::foreground(const Box& box) const {
  const auto is_seen = [&](int cell) { return background_[cell][3] != 0; };
  const double seen = part_of(now_, box, is_seen);
  if (seen < 0.5) return std::nullopt;
  const auto differs = [&](int cell) {
    return is_seen(cell) &&
           difference(now_.colours()[cell], background_[cell]) > kMarkedChange / gain();
  };
  return part_of(now_, box, differs) / seen;
}

std::vector<ChangeMap::Area> ChangeMap::changed_areas(std::span<const Box> known) const {
  constexpr size_t kFewestCells = 4;
  std::vector<uint8_t> changed = cells_outside(now_, known);
  for (size_t cell = 0; cell < changed.size(); ++cell) {
    if (changed[cell] != 0 && !has_changed(static_cast<int>(cell))) changed[cell] = 0;
  }
  if (static_cast<size_t>(std::ranges::count(changed, 1)) < kFewestCells) return {};
  // Plain clothes change only along their edges, so changes that are close belong together.
  std::vector<uint8_t> joined = changed;
  dilate(joined, now_.size(), 1);
  std::vector<Area> areas;
  for (const Blob& blob : connected_components(std::move(joined), now_.size())) {
    const auto has_enough = [&](float least) {
      return kFewestCells <= static_cast<size_t>(std::ranges::count_if(blob.cells, [&](int cell) {
               return changed[cell] != 0 &&
                      difference(now_.colours()[cell], searched_[cell]) > least;
             }));
    };
    if (has_enough(0))
      areas.push_back({blob.box.through(now_.to_scene()), has_enough(kMarkedChange / gain())});
  }
  std::ranges::stable_sort(areas, std::greater(), [](const Area& area) { return area.box.area(); });
  return areas;
}

void ChangeMap::mark_searched(const Box& window, std::span<const Box> except) {
  const std::vector<uint8_t> allowed = cells_outside(now_, except);
  now_.for_each_in(window, [&](int cell) {
    if (allowed[cell] != 0) searched_[cell] = now_.colours()[cell];
  });
}

void ChangeMap::learn_background(std::span<const Box> occupied) {
  constexpr float kSettledSeconds = 1;
  if (frames_ % 4 != 0) return;
  const std::vector<uint8_t> free = cells_outside(now_, occupied);
  for (size_t cell = 0; cell < free.size(); ++cell) {
    if (free[cell] == 0 || still_seconds_[cell] < kSettledSeconds) continue;
    background_[cell] = now_.colours()[cell];
    background_[cell][3] = 1;
  }
}

Activity ChangeMap::activity(const Affine& from_fractions) const {
  Activity result{now_.size(), from_fractions.then(Affine::stretch(now_.scene(), now_.size())),
                  std::vector<uint8_t>(searched_.size())};
  std::ranges::transform(still_seconds_, result.cells.begin(), [](float seconds) {
    return (seconds < kActiveSeconds ? Activity::kLately : 0) |
           (seconds < kMomentSeconds ? Activity::kJustNow : 0);
  });
  dilate(result.cells, result.size, 1);
  return result;
}

}  // namespace cameo::vision
