#include "kernels/vision/frame/framer.h"

#include <cmath>
#include <utility>

namespace cameo::vision {
namespace {

constexpr size_t kLeft = 0;
constexpr size_t kTop = 1;
constexpr size_t kHeight = 2;

// Seconds, at the usual speed. The crop holds all that people have done lately, and where they are
// heading, so it is wide while they walk and tight once they stay.
constexpr double kMemory = 2;
constexpr double kForesight = 1;
constexpr double kHesitation = 1;  // Before a move that is not needed to keep a head in view.
constexpr double kCalmMove = 1.5;
constexpr double kUrgentMove = 0.6;

// Parts of the crop's height.
constexpr double kHeadroom = 0.08;
constexpr double kMostHeadroom = 0.2;
constexpr double kSafeMargin = 0.01;
// The crop stays while it is this near to the one that is wanted.
constexpr double kDeadShift = 0.15;  // Of its own width or height.
constexpr double kDeadZoom = 1.3;

constexpr double kHeadAtDesk = 0.22;  // Of the picture's height.

// Arms are left out of all but a full shot, so that gestures move nothing.
Box part_shown(const Box& head, const Box& body, ShotSize shot) {
  if (shot == ShotSize::full) return (body | head).grown(0, 0.03 * body.height());
  const bool close = shot == ShotSize::close;
  Box part = head.grown((close ? 0.15 : 0.5) * head.width(), 0);
  part.bottom = std::max(head.bottom,
                         std::min(body.bottom, head.bottom + (close ? 0.35 : 1.5) * head.height()));
  return part;
}

bool is_near_people(Point place, const Detections& found) {
  return std::ranges::any_of(found.people, [&](const Person& person) {
    return person.box.with_margin(0.15).contains(place);
  });
}

// Returns a box around it, as fractions of the stored frame.
Box movement_beside_people(const Detections& found) {
  const Activity& activity = found.activity;
  const Affine to_fractions = activity.to_cells.inverse().value_or(Affine{});
  Box all;
  for (int i = 0; i < std::ssize(activity.cells); ++i) {
    if ((activity.cells[i] & Activity::kJustNow) == 0) continue;
    const auto [y, x] = std::div(i, activity.size.width);
    const Box cell = Box::of({1, 1}).moved({1.0 * x, 1.0 * y}).through(to_fractions);
    if (!is_near_people(cell.centre(), found)) all |= cell;
  }
  return all;
}

bool holds(const Box& outer, const Box& inner) {
  constexpr double kRounding = 1e-9;
  return inner.empty() || (outer.grown(kRounding, kRounding) & inner) == inner;
}

}  // namespace

Framer::Framer(double input_shape, double output_shape, const Orientation& orientation)
    : picture_{0, 0, orientation.transposed ? 1 / input_shape : input_shape, 1},
      shape_(orientation.transposed ? 1 / output_shape : output_shape),
      to_stored_(Affine{.xx = 1 / picture_.right}.then(orientation.to_stored({1, 1}))),
      from_stored_(to_stored_.inverse().value_or(Affine{})) {
  const double height = std::min(1.0, picture_.right / shape_);
  view_ = goal_ = widest_ = {(picture_.right - height * shape_) / 2, (1 - height) / 2, height};
}

Box Framer::box_of(const View& view) const {
  return {view[kLeft], view[kTop], view[kLeft] + view[kHeight] * shape_,
          view[kTop] + view[kHeight]};
}

Framer::View Framer::within_picture(const View& view) const {
  const double height = std::min(view[kHeight], widest_[kHeight]);
  return {std::max(std::min(view[kLeft], picture_.right - height * shape_), 0.0),
          std::max(std::min(view[kTop], 1 - height), 0.0), height};
}

Framer::View Framer::around(const Box& shown, const Box& heads, const Framing& framing) const {
  const double height =
      std::clamp(std::max(shown.height() / (1 - kHeadroom),
                          shown.width() / shape_ + 2 * kHeadroom * shown.height()),
                 widest_[kHeight] / framing.max_zoom, widest_[kHeight]);
  const double headroom =
      std::clamp(0.4 * (height - shown.height()), kHeadroom * height, kMostHeadroom * height);
  const double centre = (shown.width() > height * shape_ ? heads : shown).centre().x;
  return within_picture({centre - height * shape_ / 2, shown.top - headroom, height});
}

Framer::Subjects Framer::subjects_in(const Detections& found, const Framing& framing) const {
  Subjects all;
  bool has_face = false;
  for (const Person& person : found.people) {
    if (person.lost) continue;
    const Box head = person.head.through(from_stored_);
    // A narrow crop cannot hold people who stand far apart. The main person comes first.
    if (!all.heads.empty() &&
        (framing.follow == Follow::main ||
         (all.heads | head).width() > widest_[kHeight] * shape_ * (1 + kSafeMargin)))
      continue;
    all.heads |= all.each_head[person.id] = head;
    all.shown |= part_shown(head, person.box.through(from_stored_), framing.shot);
    all.sure |= !person.faint && (!person.weak || person.has_face);
    all.at_desk |= person.has_face && head.height() > kHeadAtDesk;
    has_face |= person.has_face;
  }
  if (framing.follow == Follow::main || all.at_desk) return all;
  // Where the picture changes there may be somebody new. Without a face the detector may also be
  // wrong altogether, or blind to people as small as these.
  for (const Box& area : found.unsearched) {
    if (!is_near_people(area.centre(), found)) all.doubts |= area.through(from_stored_);
  }
  if (!has_face) all.doubts |= movement_beside_people(found).through(from_stored_);
  return all;
}

Framer::View Framer::wanted(const Subjects& subjects, const Framing& framing) {
  recent_.emplace_back(now_, subjects);
  while (recent_.front().first < now_ - kMemory / framing.speed) recent_.pop_front();
  Box shown;
  Box heads;
  bool sure = false;
  for (const auto& [time, each] : recent_) {
    shown |= each.shown | each.doubts;
    heads |= each.heads;
    sure |= each.sure;
  }
  if (!sure) return widest_;

  // Somebody who has come further than their own head's width is on their way.
  for (const auto& [id, head] : subjects.each_head) {
    const auto first = std::ranges::find_if(
        recent_, [&, key = id](const auto& each) { return each.second.each_head.contains(key); });
    const double way = head.centre().x - first->second.each_head.at(id).centre().x;
    if (std::abs(way) > head.width())
      shown |= head.moved({way * kForesight / (now_ - first->first), 0});
  }
  const bool fits = heads.width() <= widest_[kHeight] * shape_ || subjects.heads.empty();
  return around(shown & picture_, fits ? heads : subjects.heads, framing);
}

void Framer::aim(const View& wanted, const Subjects& subjects, double seconds,
                 const Framing& framing) {
  const Box goal = box_of(goal_);
  const Box better = box_of(wanted);
  const double margin = kSafeMargin * goal.height();
  // Some heads lie at the picture's own edge, where no crop gives them a margin.
  const bool urgent =
      !holds(goal, (subjects.heads.grown(margin, margin) | subjects.doubts) & better);
  const bool off = std::abs(better.centre().x - goal.centre().x) > kDeadShift * goal.width() ||
                   std::abs(better.top - goal.top) > kDeadShift * goal.height() ||
                   std::abs(std::log(better.height() / goal.height())) > std::log(kDeadZoom) ||
                   (wanted == widest_ && subjects.heads.empty());
  misframed_ = off && wanted != goal_ ? misframed_ + seconds : 0;
  const bool asked = std::exchange(framing_, framing).value_or(framing) != framing;
  if (!urgent && !asked && misframed_ < kHesitation / framing.speed) return;
  goal_ = wanted;
  time_to_goal_ = (urgent ? kUrgentMove : kCalmMove) / framing.speed;
  misframed_ = 0;
}

// Follows a cubic from the present place and velocity to the goal, where it comes to rest.
void Framer::move(double seconds) {
  const double total = std::exchange(time_to_goal_, std::max(time_to_goal_ - seconds, 0.0));
  if (time_to_goal_ == 0) {
    view_ = goal_;
    velocity_ = {};
    return;
  }
  const double t = seconds / total;
  const double lowest = std::min(view_[kHeight], goal_[kHeight]);
  for (size_t i = 0; i < view_.size(); ++i) {
    const double way = goal_[i] - view_[i];
    const double start = velocity_[i] * total;
    view_[i] += way * t * t * (3 - 2 * t) + start * t * (1 - t) * (1 - t);
    velocity_[i] = (way * 6 * t * (1 - t) + start * (1 - t) * (1 - 3 * t)) / total;
  }
  view_[kHeight] = std::max(view_[kHeight], lowest);
  view_ = within_picture(view_);
}

// A head that was in view pushes the edge along, however slow the crop is meant to be.
void Framer::keep_in_view(const Subjects& subjects) {
  Box kept;
  for (const auto& [id, head] : subjects.each_head) {
    if (std::ranges::count(in_view_, id) > 0) kept |= head & picture_;
  }
  if (!holds(box_of(view_), kept)) {
    const double height = std::min(std::max({view_[kHeight], kept.height(), kept.width() / shape_}),
                                   widest_[kHeight]);
    view_ =
        within_picture({std::min(std::max(view_[kLeft], kept.right - height * shape_), kept.left),
                        std::min(std::max(view_[kTop], kept.bottom - height), kept.top), height});
    if (time_to_goal_ == 0) goal_ = view_;
  }
  in_view_.clear();
  for (const auto& [id, head] : subjects.each_head) {
    if (holds(box_of(view_), head & picture_)) in_view_.push_back(id);
  }
}

Box Framer::follow(const Detections& found, double seconds, const Framing& framing) {
  const bool first = found.cut || !framing_;
  if (first || *framing_ != framing) recent_.clear();
  now_ = first ? 0 : now_ + seconds;
  const Subjects subjects = subjects_in(found, framing);
  const View best = wanted(subjects, framing);
  if (first) {
    // Somebody at a desk is framed at once. A room starts as wide as it can, to see who walks.
    goal_ = subjects.at_desk
                ? best
                : within_picture({box_of(best).centre().x - box_of(widest_).width() / 2, best[kTop],
                                  widest_[kHeight]});
    framing_ = framing;
    time_to_goal_ = misframed_ = 0;
    in_view_.clear();
  }
  aim(best, subjects, first ? 0 : seconds, framing);
  move(seconds);
  keep_in_view(subjects);
  return box_of(view_).through(to_stored_) & Box::of({1, 1});
}

}  // namespace cameo::vision
