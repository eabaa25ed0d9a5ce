#include "kernels/vision/detect/object_tracker.h"

#include <algorithm>

#include "kernels/core/log.h"
#include "kernels/vision/common/warm_up.h"
#include "kernels/vision/detect/windows.h"

namespace cameo::vision {
namespace {

// With sparing effort, each frame earns some credit, and a search needs none to be owed. The unit
// is one run of the face detector.
constexpr double kFullSearchCost = 6;
constexpr double kCreditAtDesk = 1.0 / 90;
constexpr double kCreditInRoom = 0.6;

// A track that has stirred is due for a search after the first of these seconds. Its face alone
// will do until the second.
constexpr double kRefreshSeconds = 0.15;
constexpr double kRemeasureSeconds = 1;
constexpr double kSuspectSeconds = 0.4;
// A change of this fraction of the picture may be a move of the camera.
constexpr double kPanPart = 0.25;

// Without a face, a head is taken to be anywhere across the top of the box.
Box head_of(const Track& track) {
  const Box& box = track.box;
  if (track.face && track.face_misses == 0) return head_around(track.face->box);
  const double height = std::clamp(0.55 * box.width(), 0.22 * box.height(), 0.55 * box.height());
  const bool lying = box.width() > 1.8 * box.height();
  const Box top = Box{box.left, box.top, box.right, lying ? box.bottom : box.top + height};
  return track.face ? top.with_margin(0.1) | head_around(track.face->box) : top.with_margin(0.1);
}

}  // namespace

ObjectTracker::ObjectTracker(DetectionModels models, std::vector<int> classes)
    : models_(std::move(models)), wanted_{.classes = std::move(classes)} {
  if (models_.objects) wanted_.person_class = models_.objects->class_of(kPersonLabel);
  std::erase(wanted_.classes, wanted_.person_class);
  if (wanted_.person_class >= 0) wanted_.classes.push_back(wanted_.person_class);
}

void ObjectTracker::prepare(Detectors& detectors, const FrameInfo& info) const {
  warm_up(detectors.backend, info, [&](const Frame& frame) {
    BufferPtr staging;
    Thumbnail().sample(detectors.backend, frame, {}, staging);
    const View view{frame};
    const Search::Wanted nothing;
    Search(detectors, view, nothing).add_window(Box::of(view.scene().size));
  });
}

void ObjectTracker::forget_people() {
  restart();
  tracks_.clear();
}

Detections ObjectTracker::track(Detectors& detectors, const Pyramid& frame, double seconds,
                                const DetectOptions& options) {
  if (std::exchange(orientation_, options.orientation) != orientation_) restart();
  // Those who had no room get their tracks from a full search.
  if (tracks_.overflowed() && tracks_.all().size() < kMaxTracks * 3 / 4) restart();
  const bool cut = changes_.follow(detectors.backend, frame, orientation_, seconds);
  const View view{frame, orientation_, changes_.gain()};
  wanted_.min_confidence = options.min_confidence;
  Search search(detectors, view, wanted_);
  if (cut) {
    const Size scene = view.scene().size;
    CAMEO_LOG(debug, "A scene starts, and is searched in full with a gain of ", view.gain);
    const Affine to_new_scene = scene_.area() > 0 ? Affine::stretch(scene_, scene) : Affine{};
    const std::vector<Box> before = known_boxes();
    tracks_.start_scene(to_new_scene);
    scene_ = scene;
    suspects_.clear();
    closer_looks_.clear();
    credit_ = 0;
    search_in_full(search, options.effort);
    tracks_.update(search, wanted_.min_confidence, changes_);
    // A flash looks like a cut too, and the people are then still there.
    const std::vector<Box> known = known_boxes();
    for (const Box& each : before) {
      const Box box = each.through(to_new_scene);
      if (std::ranges::none_of(known, [&](const Box& now) { return box.part_in(now) > 0.6; })) {
        suspects_.push_back({box, kSuspectSeconds, options.effort == Effort::thorough});
      }
    }
  } else {
    tracks_.advance(changes_, seconds);
    change_waiting_ += seconds;
    for (Suspect& suspect : suspects_) suspect.seconds_left -= seconds;
    std::erase_if(suspects_, [](const Suspect& suspect) { return suspect.seconds_left < 0; });
    if (models_.objects || models_.faces) search_where_needed(search, options.effort);
  }
  return report(view, cut, !search.empty());
}

// After the covering windows, it takes a closer look wherever they hint at something small.
void ObjectTracker::search_in_full(Search& search, Effort effort) const {
  constexpr double kSmall = 0.27;  // Of the scene's shorter side.
  constexpr size_t kMostCloserLooks = 6;
  for (const Box& window : covering_windows(scene_)) {
    if (!changes_.is_plain(window)) search.add_window(window);
  }
  for (const Box& window : face_windows(scene_)) {
    if (effort == Effort::thorough && !changes_.is_plain(window)) search.add_window(window, true);
  }
  const double shorter = std::min(scene_.width, scene_.height);
  const std::vector<Candidate> found = search.candidates();
  std::vector<Box> small;
  for (const Hit& hint : search.hints()) {
    const auto includes = [&](const Candidate& whole) {
      return whole.score >= wanted_.min_confidence && whole.box.longer_side() > kSmall * shorter &&
             hint.box.part_in(whole.box) > 0.7;
    };
    if (hint.box.longer_side() < kSmall * shorter && std::ranges::none_of(found, includes)) {
      small.push_back(hint.box);
    }
  }
  for (size_t looks = 0; looks < kMostCloserLooks && !small.empty(); ++looks) {
    // A smaller focus makes a smaller window.
    const Box focus =
        Box::around(small[0].centre(), 0.6 * small[0].width(), 0.6 * small[0].height());
    const Box window = window_for(focus, scene_, small);
    if (window.longer_side() > 0.8 * shorter) break;
    search.add_window(window);
    small.erase(small.begin());
    std::erase_if(small, [&](const Box& box) { return box.part_in(window) > 0.95; });
  }
}

// Makes one search at most, for the track or the changed area that has waited longest.
void ObjectTracker::search_where_needed(Search& search, Effort effort) {
  const std::vector<Track>& tracks = tracks_.all();
  const auto present = [&](const Track& track) {
    return !track.is_lost() && !track.is_weak() && !is_part(track);
  };
  const bool at_desk = std::ranges::count_if(tracks, present) == 1 &&
                       std::ranges::any_of(tracks, [&](const Track& track) {
                         return present(track) && track.face && is_close(track);
                       });
  credit_ = std::min(credit_ + (at_desk ? kCreditAtDesk : kCreditInRoom), kFullSearchCost);
  if (effort == Effort::sparing && credit_ < 0) return;

  std::vector<const Track*> due;
  for (const Track& track : tracks) {
    const bool wants = track.is_lost() ? changes_.changed(track.box) > 0.04 : track.stirred;
    if (wants && track.may_be_present() && track.unsearched >= kRefreshSeconds)
      due.push_back(&track);
  }
  std::ranges::stable_sort(due, std::greater(), &Track::unsearched);
  std::vector<ChangeMap::Area> areas = changes_.changed_areas(known_boxes());
  const auto suspect = std::ranges::find(suspects_, true, &Suspect::wants_search);
  if (suspect != suspects_.end()) areas.insert(areas.begin(), {suspect->box, false});
  const bool idle = due.empty() && areas.empty();
  // They take turns with the other searches.
  looked_closer_ = !closer_looks_.empty() && (idle || !looked_closer_);
  if (looked_closer_) {
    search_window(search, closer_looks_.front(), areas);
    closer_looks_.erase(closer_looks_.begin());
  }
  if (looked_closer_ || idle) return;

  const bool for_change =
      !areas.empty() && (due.empty() || change_waiting_ + kRefreshSeconds >= due[0]->unsearched);
  std::vector<Box> needs;
  needs.reserve(areas.size() + due.size());
  for (const ChangeMap::Area& area : areas) needs.push_back(area.box);
  for (const Track* track : due) needs.push_back(track->box);
  Box focus = for_change ? areas[0].box : due[0]->box;
  if (for_change) {
    change_waiting_ = 0;
    if (suspect != suspects_.end()) suspect->wants_search = false;
    // What has changed beside a known object is probably a part of it.
    for (const Track& track : tracks) {
      const bool touches = !(areas[0].box & track.box.with_margin(0.15)).empty();
      if (track.may_be_present() && touches) focus |= track.box;
    }
  } else if (const Track& track = *due[0];
             track.face && track.face_misses == 0 && is_close(track) &&
             track.face->box.part_in(Box::of(scene_)) > 0.95 &&
             (effort == Effort::sparing ? at_desk : track.unmeasured < kRemeasureSeconds)) {
    const Box window = window_for(track.face->box.with_margin(1), scene_);
    const Box box = track.box;
    credit_ = std::max(credit_, 0.0) - 1;
    search.add_window(window, true);
    tracks_.update(search, wanted_.min_confidence, changes_);
    // With thorough effort the change stays, so that a search for bodies follows.
    if (effort == Effort::sparing) changes_.mark_searched(box & window);
    return;
  }

  const Box window = window_for(focus, scene_, needs);
  search_window(search, window, areas);
  if (for_change && window == Box::of(scene_) && areas[0].marked &&
      areas[0].box.area() > kPanPart * scene_.area()) {
    for (const Box& tile : covering_windows(scene_)) {
      if (tile != window && std::ranges::count(closer_looks_, tile) == 0)
        closer_looks_.push_back(tile);
    }
  }
}

void ObjectTracker::search_window(Search& search, const Box& window,
                                  std::span<const ChangeMap::Area> areas) {
  CAMEO_LOG(debug, "The detectors search ", window.width(), "x", window.height(), " at ",
            window.left, ",", window.top);
  credit_ = std::max(credit_, 0.0) - kFullSearchCost;
  search.add_window(window);
  tracks_.update(search, wanted_.min_confidence, changes_);
  clear_changes(search, window, areas);
}

// A search clears what its window has held. It leaves a doubt where a faint hint lies, and at the
// edge of the picture, where too little of a newcomer may be in view to find.
void ObjectTracker::clear_changes(const Search& search, const Box& window,
                                  std::span<const ChangeMap::Area> areas) {
  const Box all = Box::of(scene_);
  const Box inner = all.grown(-1, -1);
  const std::vector<Hit> hints = search.hints();
  const std::vector<Box> known = known_boxes();
  std::vector<Box> left;
  for (const ChangeMap::Area& changed : areas) {
    const Box& area = changed.box;
    const auto holds = [&](const Box& box) { return area.part_in(box) > 0.6; };
    const auto hints_at = [&](const Hit& hint) {
      return hint.label == wanted_.person_class && hint.box.iou(area) > 0.2;
    };
    for (const Hit& hit : search.cut_off()) {
      const auto explains = [&](const Box& box) { return hit.box.part_in(box) > 0.6; };
      if (changed.marked && hit.label == wanted_.person_class &&
          hit.score >= wanted_.min_confidence && holds(hit.box) &&
          std::ranges::none_of(known, explains)) {
        suspects_.push_back({hit.box.with_margin(0.1), kSuspectSeconds, true});
      }
    }
    if (area.part_in(window) < 0.9) {
      left.push_back(area);
    } else if (changed.marked && std::ranges::none_of(known, holds) &&
               area.area() < 0.6 * all.area() &&
               (area.part_in(inner) < 1 || std::ranges::any_of(hints, hints_at))) {
      // Changes inside a known box are not seen, but a newcomer may be walking in front of it.
      Box doubt = area;
      for (const Box& box : known) {
        if (!(area & box).empty()) doubt |= area.grown(area.width(), 0) & box;
      }
      suspects_.push_back({doubt, kSuspectSeconds});
    }
  }
  changes_.mark_searched(window, left);
}

std::vector<Box> ObjectTracker::known_boxes() const {
  std::vector<Box> boxes;
  for (const Track& track : tracks_.all()) {
    if (track.label == Candidate::kPerson && track.may_be_present()) {
      boxes.push_back(track.box.with_margin(0.08));
    }
  }
  return boxes;
}

bool ObjectTracker::is_close(const Track& track) const {
  return track.box.height() > 0.45 * std::min(scene_.width, scene_.height);
}

// Between searches a box may be left on the empty room, or behind somebody else.
bool ObjectTracker::is_out_of_sight(const Track& track) const {
  const auto hides = [&](const Track& other) {
    return other.id != track.id && other.unsearched <= track.unsearched &&
           track.box.part_in(other.box) > 0.6;
  };
  return track.is_lost() ||
         (track.stirred && (track.misses > 0 || changes_.foreground(track.box).value_or(1) < 0.05 ||
                            (track.unsearched > 0 && std::ranges::any_of(tracks_.all(), hides))));
}

// The body detector takes hands, and things that are held, for people.
bool ObjectTracker::is_part(const Track& track) const {
  return !track.face && !track.clearly && track.score < 0.4F &&
         std::ranges::any_of(tracks_.all(), [&](const Track& other) {
           return other.face && !other.is_lost() && track.box.part_in(other.box) > 0.3 &&
                  track.box.top > other.face->box.centre().y;
         });
}

// Most small, weak boxes that have never moved are signs, statues and furniture.
bool ObjectTracker::is_faint(const Track& track) const {
  return is_part(track) ||
         (track.box.height() < 0.19 * scene_.height && track.score < 0.55F && !track.has_moved);
}

// The main person is large, near the middle and shows their face. They keep that place until
// somebody else is clearly ahead.
std::vector<const Track*> ObjectTracker::people_by_rank() {
  const auto rank = [&](const Track* track) {
    const double off_centre = std::abs(track->box.centre().x / scene_.width - 0.5);
    return track->box.area() * (1 - off_centre) * (track->face ? 2 : 1) *
           (track->id == main_id_ ? 1.5 : 1) * (track->is_lost() ? 0.5 : 1);
  };
  std::vector<const Track*> people;
  for (const Track& track : tracks_.all()) {
    if (track.label == Candidate::kPerson && track.may_be_present()) people.push_back(&track);
  }
  std::ranges::stable_sort(people, std::greater(), rank);
  if (!people.empty()) main_id_ = people[0]->id;
  return people;
}

Detections ObjectTracker::report(const View& view, bool cut, bool searched) {
  const Size frame = view.frame.size;
  const Affine to_fractions = view.scene().to_fractions(frame);
  const auto stored = [&](const Box& box) { return box.through(to_fractions) & Box::of({1, 1}); };
  Detections result{.activity = changes_.activity(view.scene().from_fractions(frame)),
                    .gain = view.gain,
                    .cut = cut,
                    .searched = searched};
  const bool live = std::ranges::any_of(tracks_.all(), &Track::has_moved);
  for (const Track& track : tracks_.all()) {
    const bool person = track.label == Candidate::kPerson;
    // Once anything has moved this is no still, and a real person would have moved too.
    const bool furniture =
        person && live && track.is_weak() && track.score < wanted_.min_confidence + 0.05F;
    if (track.is_lost() || track.tentative > 0 || furniture || (person && is_part(track))) continue;
    result.objects.push_back({track.id,
                              person ? kPersonLabel : models_.objects->labels[track.label],
                              track.score, stored(track.box)});
    if (track.face && track.face->score >= wanted_.min_confidence) {
      result.objects.push_back({track.id, kFaceLabel, track.face->score, stored(track.face->box)});
    }
  }
  std::erase_if(result.objects, [](const Object& object) { return object.box.area() == 0; });
  for (const Track* track : people_by_rank()) {
    const bool confirmed =
        !track->stirred && track->clearly && track->clearly->age <= track->unsearched;
    result.people.push_back({track->id, track->score, stored(track->box), stored(head_of(*track)),
                             track->face.has_value(), track->guessed, is_close(*track),
                             is_out_of_sight(*track), confirmed, track->is_weak(),
                             is_faint(*track)});
  }

  std::vector<Box> known = known_boxes();
  std::vector<Box> doubts;
  for (const auto& [box, marked] : changes_.changed_areas(known)) {
    doubts.push_back(box);
    if (marked && box.area() > 0.01 * scene_.area()) result.arrivals |= stored(box);
  }
  for (const Suspect& suspect : suspects_) doubts.push_back(suspect.box);
  if (tracks_.overflowed()) doubts = {Box::of(scene_)};
  for (const Box& doubt : doubts) {
    result.unsearched.push_back(stored(doubt));
    known.push_back(doubt);
  }
  changes_.learn_background(known);
  return result;
}

}  // namespace cameo::vision
