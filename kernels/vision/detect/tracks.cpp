#include "kernels/vision/detect/tracks.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/log.h"

namespace cameo::vision {
namespace {

// After the last sign of a missing object, it stays hidden for the first of these, and its id
// waits for the second. Signs keep it for the third at most. All are seconds.
constexpr double kHiddenFor = 0.4;
constexpr double kRememberedFor = 2;
constexpr double kLongestMissing = 10;
constexpr double kRememberedAfterCut = 0.5;
constexpr double kTentativeFor = 0.7;

constexpr float kClear = 0.45F;

// Fractions of a box's cells.
constexpr double kStirred = 0.04;
constexpr double kForeground = 0.2;

// Returns how well a candidate continues a track. It is 0 if it cannot.
double affinity(const Track& track, const Candidate& found, const Appearance& appearance) {
  if (track.label != found.label) return 0;
  double place = track.box.iou(found.box);
  if (track.face && found.face) {
    const Box& face = found.face->box;
    const double apart = distance(track.face->box.centre(), face.centre()) / face.longer_side();
    const double ratio = face.longer_side() / track.face->box.longer_side();
    place += ratio > 0.6 && ratio < 1.7 ? std::max(1 - apart / 2, -0.15) : -0.15;
  } else if ((found.guessed && found.face && found.face->box.part_in(track.box) > 0.8 &&
              found.face->box.top < track.box.top + 0.4 * track.box.height()) ||
             (track.guessed && track.face && track.face->box.part_in(found.box) > 0.8)) {
    place = std::max(place, 0.3);
  }
  // A guessed box has other parts of the body in its bands.
  const double unlike =
      track.guessed == found.guessed ? track.appearance.distance(appearance) : 0.05;
  // One who has been out of sight or moves fast may be further off, but must look the same.
  const double ratio = found.box.height() / track.box.height();
  const double apart = distance(track.box.centre(), found.box.centre()) / track.box.longer_side();
  if (unlike < 0.08 && ratio > 0.7 && ratio < 1.4 && apart < (track.misses > 0 ? 1 : 0.5)) {
    place = std::max(place, 0.3 - 0.1 * apart);
  }
  return place < 0.2 ? 0 : place * std::max(1 - 4 * unlike, 0.1);
}

// Returns how unlike two sightings are, if their places and sizes let them be of one object.
std::optional<float> unlikeness(const Sighting& earlier, const Sighting& now) {
  constexpr double kSizesPerSecond = 1.5;
  const double ratio = now.box.height() / earlier.box.height();
  const double apart = distance(earlier.box.centre(), now.box.centre()) / earlier.box.longer_side();
  const float unlike = earlier.under_face && now.under_face
                           ? earlier.under_face->distance(*now.under_face)
                           : earlier.appearance.distance(now.appearance);
  const bool fits = ratio > 0.6 && ratio < 1.7 && apart < 1 + kSizesPerSecond * earlier.age;
  return fits ? std::optional(unlike) : std::nullopt;
}

Box between(const Box& a, const Box& b, double part) {
  return {std::lerp(a.left, b.left, part), std::lerp(a.top, b.top, part),
          std::lerp(a.right, b.right, part), std::lerp(a.bottom, b.bottom, part)};
}

void take(Track& track, const Candidate& found, const Appearance& appearance, float least_score) {
  const bool sure = found.score >= least_score;
  if (!found.guessed || track.guessed) {
    // A detector's boxes jitter, so one that nearly agrees counts in part.
    const bool agrees = track.guessed == found.guessed && track.box.iou(found.box) > 0.6;
    track.box = between(track.box, found.box, !sure ? 0.5 : agrees ? 0.7 : 1);
    const float weight = track.guessed == found.guessed ? 0.3F : 1;
    for (size_t i = 0; i < appearance.colours.size(); ++i) {
      float& colour = track.appearance.colours[i];
      colour = std::lerp(colour, appearance.colours[i], weight);
    }
    track.guessed = found.guessed;
  } else if (found.face && !track.box.contains(found.face->box.centre())) {
    track.box = found.box;
    track.guessed = true;
  }
  if (found.face) {
    track.face = found.face;
    track.face_misses = 0;
    track.box |= found.face->box;
  }
  if (sure) track.score = found.score;
  if (track.is_lost()) CAMEO_LOG(debug, "Track ", track.id, " is found again");
  track.only_hinted = !sure;
  track.stirred = false;
  track.misses = 0;
  track.unsearched = track.missing = track.absent = 0;
}

}  // namespace

bool Track::is_weak() const { return score < kClear && !face && !has_moved; }

bool Track::may_be_present() const { return absent <= kHiddenFor; }

void Tracks::move(Track& track, const ChangeMap& changes, std::span<const Box> others) const {
  const Box scene = Box::of(changes.now().scene());
  const auto find = [&](const Box& box, std::span<const Box> hidden) {
    return changes.now().find(changes.before(), box, track.velocity, hidden);
  };
  // Where somebody else is in the way, the track keeps its pace.
  const auto match = find(track.box.grown(-0.12 * track.box.width(), 0), others);
  const Point shift = match ? match->shift : track.velocity;
  track.velocity = {(track.velocity.x + shift.x) / 2, (track.velocity.y + shift.y) / 2};
  const Box moved = track.box.moved(shift) & scene;
  if (moved.area() < 0.2 * track.box.area()) return;
  // A person who is cut off by an edge of the picture goes on beyond it.
  const double edge = 0.01 * scene.height();
  const double bottom = track.box.bottom > scene.bottom - edge ? scene.bottom : moved.bottom;
  track.box = {moved.left, moved.top, moved.right, bottom};
  if (track.face) {
    const auto own = find(track.face->box.with_margin(0.3), {});
    track.face->box = track.face->box.moved(own ? own->shift : shift);
    if (track.face->box.part_in(track.box) < 0.3) track.face.reset();
  }
}

void Tracks::advance(const ChangeMap& changes, double seconds) {
  const std::vector<Track> before = tracks_;
  for (Track& track : tracks_) {
    track.unsearched += seconds;
    track.unmeasured += seconds;
    track.tentative =
        track.is_lost() && track.tentative > 0 ? kTentativeFor : track.tentative - seconds;
    if (track.clearly) track.clearly->age += seconds;
    const bool moving = changes.moving(track.box) > kStirred / 2;
    if (moving && track.may_be_present()) {
      std::vector<Box> others;
      for (const Track& other : before) {
        const bool in_the_way = other.id != track.id && !other.is_lost() &&
                                other.label == track.label && track.box.part_in(other.box) > 0;
        if (in_the_way) others.push_back(other.box);
      }
      move(track, changes, others);
    } else {
      track.velocity = {};
    }
    track.stirred = track.stirred || changes.changed(track.box) > kStirred;
    track.has_moved =
        track.has_moved || (changes.changed(track.box) > kForeground / 2 && !is_occluded(track));
    if (track.misses == 0) continue;

    track.missing += seconds;
    const std::optional<double> foreground = changes.foreground(track.box);
    const bool sign = foreground ? *foreground > kForeground : moving;
    const bool occluded = is_occluded(track) && track.missing < kRememberedFor;
    track.absent = track.may_be_present() && (occluded || sign) ? 0 : track.absent + seconds;
    if (!track.may_be_present()) track.misses = std::max(track.misses, 2);
  }
  std::erase_if(tracks_, [](const Track& track) {
    const bool ends = track.absent > kRememberedFor || track.missing > kLongestMissing;
    if (ends) CAMEO_LOG(debug, "Track ", track.id, " ends");
    return ends;
  });
}

// At its first clear sighting, a track takes the id of a missing one that looked the same.
void Tracks::note_sighting(Track& track, const ChangeMap& changes) {
  const auto look_of = [&](const Box& box) {
    return changes.now().appearance(box, changes.gain());
  };
  Sighting now{track.box, look_of(track.box)};
  if (track.face)
    now.under_face = look_of(body_under(track.face->box) & Box::of(changes.now().scene()));
  constexpr float kMostUnlike = 0.1F;
  Track* same = nullptr;
  float least = 1;
  for (Track& other : tracks_) {
    // Scraps of whoever walks in front can keep a hidden track matched.
    const bool missing = other.misses > 0 || (other.only_hinted && &other != &track);
    if (track.tentative <= 0 || !missing || !other.clearly || other.label != track.label) continue;
    if (const auto unlike = unlikeness(*other.clearly, now); unlike && *unlike < least) {
      std::tie(same, least) = std::pair(&other, *unlike);
    }
  }
  // Somebody who is just stepping out from behind another does not look like themselves yet.
  if (same != nullptr && least >= kMostUnlike && is_occluded(track, 0)) return;
  if (least < kMostUnlike) {
    CAMEO_LOG(debug, "Track ", track.id, " is ", same->id, " again");
    // The old place stays covered for its usual time, under the id that nobody has seen.
    std::swap(track.id, same->id);
    same->clearly.reset();
    same->misses = 2;
    same->tentative = kTentativeFor;
  }
  track.tentative = 0;
  if (!track.clearly || !is_occluded(track)) track.clearly = now;
}

bool Tracks::is_occluded(const Track& track, double part) const {
  return std::ranges::any_of(tracks_, [&](const Track& other) {
    return other.id != track.id && other.misses == 0 && track.box.part_in(other.box) > part;
  });
}

// Whether the candidate is a part of a known object, or the same one again.
bool Tracks::is_explained(const Candidate& found) const {
  return std::ranges::any_of(tracks_, [&](const Track& track) {
    if (track.label != found.label || track.is_lost()) return false;
    if (found.face && track.face) return found.face->box.iou(track.face->box) > 0.1;
    if (found.face && found.face->box.part_in(track.box) < 0.5) return false;
    return std::max(found.box.part_in(track.box.with_margin(0.05)), track.box.part_in(found.box)) >
           0.7;
  });
}

// Whether the candidate is one box around two tracks, and fits neither by itself.
bool Tracks::is_pair(const Candidate& found) const {
  int inside = 0;
  for (const Track& track : tracks_) {
    if (track.label != found.label || track.is_lost()) continue;
    if (track.box.iou(found.box) > 0.65) return false;
    if (track.box.part_in(found.box) > 0.7 && track.box.height() > 0.6 * found.box.height())
      ++inside;
  }
  return inside >= 2 && !found.guessed;
}

void Tracks::update(const Search& search, float min_confidence, const ChangeMap& changes) {
  std::vector<Candidate> found = search.candidates();
  std::vector<Box> pairs;
  for (Candidate& each : found) {
    if (!is_pair(each)) continue;
    pairs.push_back(each.box);
    // Its face is still one person's.
    each.guessed = each.face.has_value();
    each.box = each.face ? head_around(each.face->box) : Box{};
  }
  std::erase_if(found, [](const Candidate& each) { return each.box.empty(); });

  struct Pairing {
    double affinity;
    size_t track, candidate;
  };
  std::vector<Pairing> pairings;
  std::vector<Appearance> appearances;
  for (size_t c = 0; c < found.size(); ++c) {
    appearances.push_back(changes.now().appearance(found[c].box, changes.gain()));
    for (size_t t = 0; t < tracks_.size(); ++t) {
      // A faint candidate is no reason to bring back somebody who has gone.
      if (found[c].score < min_confidence && !tracks_[t].may_be_present()) continue;
      const double value = affinity(tracks_[t], found[c], appearances[c]);
      if (value > 0) pairings.push_back({tracks_[t].is_lost() ? 0.8 * value : value, t, c});
    }
  }
  std::ranges::stable_sort(pairings, std::greater(), &Pairing::affinity);
  std::vector<const Candidate*> matches(tracks_.size());
  std::vector<bool> taken(found.size());
  for (const auto& [value, t, c] : pairings) {
    if (matches[t] != nullptr || taken[c]) continue;
    matches[t] = &found[c];
    taken[c] = true;
    take(tracks_[t], found[c], appearances[c], min_confidence);
  }

  for (size_t t = 0; t < matches.size(); ++t) {
    Track& track = tracks_[t];
    const bool face_missed = track.face &&
                             (matches[t] != nullptr ? !matches[t]->face : track.stirred) &&
                             search.has_seen_face(track.face->box);
    if (face_missed && ++track.face_misses >= 2) track.face.reset();
    // A face that this search could not see is no longer known to be in its place.
    if (matches[t] != nullptr && !matches[t]->face)
      track.face_misses = std::max(track.face_misses, 1);
    if (!search.has_seen(track.box)) continue;
    track.unsearched = track.unmeasured = 0;
    const bool in_pair =
        std::ranges::any_of(pairs, [&](const Box& pair) { return track.box.part_in(pair) > 0.7; });
    // Nobody can have left a box in which nothing has changed.
    if (matches[t] != nullptr || !track.stirred || in_pair) continue;
    if (++track.misses == 2) CAMEO_LOG(debug, "Track ", track.id, " is lost");
  }

  for (size_t t = 0; t < matches.size(); ++t) {
    if (matches[t] != nullptr && matches[t]->is_clear()) note_sighting(tracks_[t], changes);
  }

  for (size_t c = 0; c < found.size(); ++c) {
    if (taken[c] || found[c].score < min_confidence || is_explained(found[c])) continue;
    // A weak candidate in a part of the room that looks as it always has is furniture.
    const std::optional<double> foreground = changes.foreground(found[c].box);
    if (found[c].score < kClear && foreground && *foreground < kForeground / 2 &&
        changes.changed(found[c].box) < kForeground) {
      continue;
    }
    if (tracks_.size() == kMaxTracks) std::erase_if(tracks_, std::not_fn(&Track::may_be_present));
    if (tracks_.size() == kMaxTracks) {
      overflowed_ = true;
      break;
    }
    Track& track = tracks_.emplace_back(Track{found[c], next_id_++, appearances[c]});
    if (!new_scene_) track.tentative = kTentativeFor;
    if (track.is_clear()) note_sighting(track, changes);
    const Box& box = track.box;
    CAMEO_LOG(debug, "Track ", tracks_.back().id, " starts at ", box.left, ",", box.top, ", ",
              box.width(), "x", box.height(), ", with a score of ", found[c].score);
  }
  new_scene_ = false;
}

void Tracks::start_scene(const Affine& to_new_scene) {
  new_scene_ = true;
  overflowed_ = false;
  for (Track& track : tracks_) {
    track.box = track.box.through(to_new_scene);
    track.face.reset();
    track.clearly.reset();
    track.misses = 2;
    track.absent = std::max(track.absent, kRememberedFor - kRememberedAfterCut);
  }
}

}  // namespace cameo::vision
