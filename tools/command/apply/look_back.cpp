#include "tools/command/apply/look_back.h"

#include <cmath>
#include <utility>

namespace cameo::command {
namespace {

constexpr Size kGrid = LookBack::kGrid;
constexpr int kPlainChange = 10;  // Codes by which a cell differs beyond noise.
// Somebody who is found is covered for this long before the earliest sign of them.
constexpr double kLeastSeconds = 1;
// They are followed back through movement for this long, and for as long as they stood still.
constexpr double kMovingSeconds = 5;
constexpr double kStillPart = 0.75;  // Of the cells in their box.
constexpr double kCutPart = 0.7;     // Of all cells.
constexpr double kFlashSeconds = 0.5;
constexpr double kWalkingSpeed = 0.8;  // In their own height a second.
constexpr double kFarthest = 1.5;      // The same.

struct Difference {
  std::vector<Box> cells;
  int looked_at = 0;

  double part() const { return static_cast<double>(cells.size()) / std::max(looked_at, 1); }
};

// Compares the cells that touch `area`, but for those in one of the boxes `without`.
Difference difference(std::span<const uint8_t> a, std::span<const uint8_t> b, const Box& area,
                      std::span<const Box> without = {}) {
  const Affine to_fractions = Affine::stretch(kGrid, {1, 1});
  Difference found;
  for (int i = 0; i < kGrid.area(); ++i) {
    const auto [y, x] = std::div(i, kGrid.width);
    const Box cell = Box::of({1, 1}).moved({1.0 * x, 1.0 * y}).through(to_fractions);
    if ((cell & area).area() == 0 ||
        std::ranges::any_of(without, [&](const Box& box) { return (box & cell).area() > 0; }))
      continue;
    ++found.looked_at;
    if (std::abs(a[i] - b[i]) > kPlainChange) found.cells.push_back(cell);
  }
  return found;
}

// Joins cells, which come row by row, into strips with a margin.
void add_strips(std::span<const Box> cells, std::vector<Box>& cover) {
  constexpr double kMargin = 1.5;  // Cells.
  Box strip;
  for (const Box& cell : cells) {
    const Box grown = cell.grown(kMargin / kGrid.width, kMargin / kGrid.height);
    if (!strip.empty() && (grown.top != strip.top || grown.left > strip.right))
      cover.push_back(std::exchange(strip, {}));
    strip |= grown;
  }
  if (!strip.empty()) cover.push_back(strip);
}

Box head_of(const LookBack::Sighting& person) {
  const Box& face = person.face;
  const Box& body = person.body;
  return face.empty() ? Box{body.left, body.top, body.right, body.top + 0.35 * body.height()}
                      : face.grown(0.3 * face.width(), 0.3 * face.height());
}

}  // namespace

// A flash looks like two cuts, with the same scene before and after.
void LookBack::follow_cuts(double seconds, std::span<const uint8_t> cells) {
  const auto continues = [&](const std::deque<Moment>& scene) {
    return difference(scene.back().cells, cells, Box::of({1, 1})).part() <= kCutPart;
  };
  if (!before_cut_.empty() && seconds > before_cut_.back().seconds + kFlashSeconds)
    before_cut_.clear();
  if (!before_cut_.empty() && continues(before_cut_)) {
    past_ = std::exchange(before_cut_, {});
    present_ = present_before_cut_;
  } else if (!past_.empty() && !continues(past_)) {
    if (before_cut_.empty()) std::tie(before_cut_, present_before_cut_) = std::tie(past_, present_);
    past_.clear();
  }
}

void LookBack::add(double seconds, std::vector<uint8_t> cells, std::span<const Sighting> people) {
  follow_cuts(seconds, cells);
  Moment& now = past_.emplace_back(Moment{frames_++, seconds, std::move(cells)});
  std::set<uint32_t> present;
  for (const Sighting& person : people) {
    now.known.push_back(person.body.with_margin(0.1));
    present.insert(person.id);
    if (!present_.contains(person.id)) trace(person);
  }
  present_ = std::move(present);
  thin_out();
}

// Returns the earliest time at which the newcomer stood as they do now, and their earliest sign.
std::pair<double, double> LookBack::signs_of(const Sighting& newcomer) const {
  const Moment& now = past_.back();
  double stood = now.seconds;
  double seen = now.seconds;
  for (size_t i = past_.size() - 1; i-- > 0;) {
    if (past_[i + 1].seconds <= stood - kMovingSeconds) break;
    const Moment& then = past_[i];
    const bool follows_on = past_[i + 1].seconds > seen - kLeastSeconds;
    if (follows_on && difference(then.cells, now.cells, newcomer.body).part() < 1 - kStillPart) {
      stood = seen = then.seconds;
    } else if (difference(then.cells, past_[i + 1].cells,
                          reach_of(newcomer.body, newcomer, stood - then.seconds), then.known)
                   .cells.size() > 1) {
      seen = then.seconds;
    }
  }
  return {stood, seen};
}

Box LookBack::reach_of(const Box& part, const Sighting& person, double seconds) const {
  const double way = std::clamp(kWalkingSpeed * seconds, 0.0, kFarthest) * person.body.height();
  return part.grown(0.2 * part.width() + way / shape_, 0.12 * part.height() + way / 3);
}

void LookBack::trace(const Sighting& newcomer) {
  const Box part = heads_ ? head_of(newcomer) : newcomer.body;
  const auto [stood, seen] = signs_of(newcomer);
  for (size_t i = past_.size() - 1; i-- > 0;) {
    if (past_[i + 1].seconds <= seen - kLeastSeconds) break;
    const Moment& then = past_[i];
    const Moment& next = past_[i + 1];
    std::vector<Box> cover{reach_of(part, newcomer, 0)};
    add_strips(difference(then.cells, past_.back().cells,
                          reach_of(part, newcomer, stood - then.seconds), then.known)
                   .cells,
               cover);

    // A frame between two moments gets the cover of both.
    const int64_t first = i > 0 ? past_[i - 1].frame + 1 : then.frame;
    for (const int64_t edge : {first, next.frame}) covers_.try_emplace(edge, cover_at(edge));
    for (auto each = covers_.find(first); each->first < next.frame; ++each)
      each->second.insert(each->second.end(), cover.begin(), cover.end());
  }
}

// Keeps every recent frame, and older ones at steps that grow with their age. So a day of video
// takes a few hundred.
void LookBack::thin_out() {
  constexpr double kStepByAge = 0.02;
  const double now = past_.back().seconds;
  for (size_t i = past_.size() - 1; i-- > 1;) {
    if (past_[i + 1].seconds - past_[i - 1].seconds < kStepByAge * (now - past_[i].seconds))
      past_.erase(past_.begin() + static_cast<ptrdiff_t>(i));
  }
}

std::vector<Box> LookBack::cover_at(int64_t frame) const {
  const auto after = covers_.upper_bound(frame);
  return after == covers_.begin() ? std::vector<Box>() : std::prev(after)->second;
}

}  // namespace cameo::command
